"""Options that several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)

release = click.option(
    "--release",
    type=FOLDER,
    envvar="TRISENSE_RELEASE",
    show_envvar=True,
    help="The release's folder. Default: the current one in your data folder.",
)
sources = click.option(
    "--sources",
    type=FOLDER,
    envvar="TRISENSE_SOURCES",
    show_envvar=True,
    help="A folder of source files, instead of the download of official MANE.",
)
offline = click.option(
    "--offline", is_flag=True, help="Use the packaged starter reference, and download nothing."
)
profiles = click.option(
    "--profiles",
    type=FOLDER,
    help="Profiles to lay over the packaged ones. Default: those in your data folder, if any.",
)
workers = click.option(
    "--workers", type=click.IntRange(1), help="Processes to run at once. Default: one per core."
)
force = click.option("--force", is_flag=True, help="Replace what is there already.")
assembly = click.option(
    "--assembly",
    metavar="GRCh38|GRCh37",
    help="Of genomic positions that name none. Default: what a VCF's header says, else GRCh38.",
)
output = click.option("-o", "--output", type=FILE, help="Write here, not to standard output.")


def format_of(*choices: str) -> Callable[[Any], Any]:
    return click.option(
        "--format",
        "format_",
        type=click.Choice(choices, case_sensitive=False),
        help="Default: the output file's ending, else table.",
    )


def chosen_format(format_: str | None, output: Path | None, choices: tuple[str, ...]) -> str:
    ending = output.suffix.lstrip(".").lower() if output else ""
    if not format_ and ending in ("xlsx", "xls", "gz", "pdf", "parquet") and ending not in choices:
        raise click.UsageError(f"Cannot write .{ending}; the formats are {', '.join(choices)}.")
    chosen = format_ or (ending if ending in choices else "table")
    if chosen in ("pdf", "parquet") and output is None and sys.stdout.isatty():
        raise click.UsageError(f"Name a file for the {chosen} with -o.")
    return chosen


def chosen_sources(sources: Path | None, offline: bool) -> Path | None:
    """--offline overrides TRISENSE_SOURCES, but contradicts --sources."""
    origin = click.get_current_context().get_parameter_source("sources")
    if offline and origin is click.core.ParameterSource.COMMANDLINE:
        raise click.UsageError("Give --sources or --offline, not both.")
    return None if offline else sources
