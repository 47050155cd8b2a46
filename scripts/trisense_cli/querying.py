"""The commands that read a release."""

import sys
from pathlib import Path

import click

from trisense_cli import options

_LOOKUP_FORMATS = ("table", "csv", "tsv", "json", "pdf")
_SQL_FORMATS = ("table", "csv", "tsv", "json", "parquet")


def _say(message: str) -> None:
    click.echo(message, err=True)


@click.command()
@click.argument("variants", nargs=-1)
@click.option(
    "-i",
    "--input",
    "source",
    type=options.INPUT_FILE,
    help="A list, CSV, TSV, workbook or VCF; - for standard input.",
)
@click.option("--column", help="The table's column that holds the variants.")
@options.assembly
@options.format_of(*_LOOKUP_FORMATS)
@options.output
@options.release
def lookup(
    variants: tuple[str, ...],
    source: Path | None,
    column: str | None,
    assembly: str | None,
    format_: str | None,
    output: Path | None,
    release: Path | None,
) -> None:
    """Look up variants in any notation.

    Quote each one: trisense lookup "SOD1 p.Ala5Val" "NM_000454.5:c.14C>T" 21-31659783-C-T
    """
    from trisense import Release
    from trisense.files.destination import destination
    from trisense.files.reports import write_results

    format_ = options.chosen_format(format_, output, _LOOKUP_FORMATS)
    if not variants and source is None and sys.stdin.isatty():
        raise click.UsageError("Give variants, or a file of them with -i.")
    opened = Release(release)
    lines = [click.format_filename(variant) for variant in variants]  # Mends undecodable bytes.
    if source or not variants:
        from trisense.files.variant_files import read_variants

        from_file, assembly, notes = read_variants(source or Path("-"), column, assembly)
        lines += from_file
        for note in notes:
            _say(note)
    results = opened.lookup_columns(lines, assembly)
    with destination(output) as stream:
        write_results(stream, results, format_, opened.manifest)


@click.command()
@click.argument("vcf", type=options.INPUT_FILE)
@options.output
@options.assembly
@options.release
def annotate(vcf: Path, output: Path | None, assembly: str | None, release: Path | None) -> None:
    """Add predictions to a VCF, bgzipped VCF or BCF. An output named .gz is bgzipped."""
    from trisense import Release
    from trisense.vcf.annotate import annotate

    tally = annotate(Release(release).index, vcf, output, assembly)
    _say(f"{tally.records:,} records on {tally.assembly}. Alleles by status:")
    for status, count in tally.statuses.most_common():
        _say(f"{count:>12,}  {status}")
    if tally.unplaced:
        _say(
            f"{tally.unplaced:,} records have no place on GRCh38's chromosomes, and are unchanged."
        )
    if tally.malformed:
        _say(
            f"{tally.malformed:,} lines lack eight tab-separated columns or a whole number as POS, "
            f"and are unchanged. The first is line {tally.first_malformed_line:,}."
        )


@click.command()
@click.argument("query")
@options.format_of(*_SQL_FORMATS)
@options.output
@options.release
def sql(query: str, format_: str | None, output: Path | None, release: Path | None) -> None:
    """Run SQL on predictions, proteins, sites, genes, snvs and excluded."""
    from trisense import Release
    from trisense.sql import TABLE_ROWS, export

    format_ = options.chosen_format(format_, output, _SQL_FORMATS)
    if export(Release(release).database, query, format_, output):
        _say(f"Truncated at {TABLE_ROWS:,} rows; the other formats give all.")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@options.workers
@options.release
@options.sources
@options.offline
def serve(
    host: str,
    port: int,
    workers: int | None,
    release: Path | None,
    sources: Path | None,
    offline: bool,
) -> None:
    """Serve a release over HTTP. Builds the default one first, if there is none."""
    from trisense import Release
    from trisense.web.serve import free_address, serve
    from trisense_schema.cores import all_cores
    from trisense_schema.manifest import describe_reference
    from trisense_schema.storage import current_release

    address = free_address(host, port)
    sources = options.chosen_sources(sources, offline)
    if release is None and current_release() is None:
        from trisense_cli.building import build_in_a_process

        _say("There is no release yet. Building one takes a few minutes, once.")
        build_in_a_process(sources, offline, workers)
    elif sources:
        _say("There is a release already, so the sources are not read; `trisense build` does that.")
    opened = Release(release)
    _say(f"Release {opened.manifest['id']}. {describe_reference(opened.manifest)}")
    if opened.manifest["reference"]["kind"] == "starter":
        _say("`trisense build` upgrades it to the official MANE, where NCBI can be reached.")
    _say(f"Serving on http://{f'[{address}]' if ':' in address else address}:{port}/")
    serve(opened.path, host, address, port, workers or min(all_cores(), 8))


COMMANDS = (lookup, annotate, sql, serve)
