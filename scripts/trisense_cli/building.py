"""The commands that make and check profiles, models and releases."""

import subprocess
import sys
from pathlib import Path

import click

from trisense_cli import options
from trisense_schema.cores import all_cores


@click.command()
@options.sources
@options.offline
@click.option("--genes", default="", metavar="A,B", help="Build only these genes, in seconds.")
@click.option("--model", type=options.FOLDER, help="A model from `train`, not the packaged one.")
@options.profiles
@click.option("--out", type=options.FOLDER, help="Default: a new folder in your data folder.")
@options.workers
@options.force
@click.option("--make-current", is_flag=True, help="Even if the current release is fuller.")
def build(
    sources: Path | None,
    offline: bool,
    genes: str,
    model: Path | None,
    profiles: Path | None,
    out: Path | None,
    workers: int | None,
    force: bool,
    make_current: bool,
) -> None:
    """Score every substitution and write a release. Run it again to resume."""
    from trisense_build.release.build import build
    from trisense_schema.manifest import describe_reference, read_manifest

    if out and make_current:
        raise click.UsageError("Only a release in the data folder can be current; drop --out.")
    release = build(
        sources=options.chosen_sources(sources, offline),
        offline=offline,
        genes=genes.replace(",", " ").split(),
        model=model,
        profiles=profiles,
        out=out,
        workers=workers or all_cores(),
        force=force,
        make_current=make_current,
    )
    manifest = read_manifest(release)
    counts = manifest["counts"]
    click.echo(
        f"{counts['predictions']:,} predictions for {counts['proteins']:,} proteins in {release}"
    )
    click.echo(describe_reference(manifest))
    if counts["residues_thin"]:
        click.echo(
            f"{counts['residues_thin']:,} residues have thin evidence and are called uncertain. "
            "`trisense encode`, with the `lm` extra, fills them in for the next build."
        )


def build_in_a_process(sources: Path | None, offline: bool, workers: int | None) -> None:
    """So that a server keeps neither the builder's memory nor its threads."""
    arguments = ["--offline"] if offline else ["--sources", str(sources)] if sources else []
    arguments += ["--workers", str(workers or all_cores())]
    with subprocess.Popen([sys.executable, "-m", "trisense_cli", "build", *arguments]) as process:
        try:
            if process.wait():
                sys.exit(process.returncode)
        finally:
            process.terminate()


@click.command()
@options.sources
@options.offline
@click.option("--out", type=options.FOLDER, help="Default: your data folder, where builds look.")
@click.option(
    "--language-model",
    metavar="NAME",
    help="An ESM-2 model's name on Hugging Face, or its folder. Default: the packaged track's.",
)
@click.option("--no-language-model", is_flag=True, help="Encode the other tracks only.")
@options.workers
def encode(
    sources: Path | None,
    offline: bool,
    out: Path | None,
    language_model: str | None,
    no_language_model: bool,
    workers: int | None,
) -> None:
    """Add alignments, structure and a language model to the profiles. Run it again to resume."""
    from trisense_build.profiles.encode import encode
    from trisense_build.profiles.language_track import DEFAULT_MODEL
    from trisense_build.profiles.store import user_folder
    from trisense_build.sources.download import reference_beside

    reference, out = reference_beside(sources, offline), out or user_folder()
    model = None if no_language_model else language_model or DEFAULT_MODEL
    encode(
        sources or reference, reference, out, language_model=model, workers=workers or all_cores()
    )
    click.echo(f"Profiles are in {out}")


@click.command()
@options.sources
@options.offline
@options.profiles
@click.option("--out", type=options.FOLDER, required=True, help="The model's folder.")
@click.option("--trees", type=click.IntRange(1), help="For the score; more cost build time.")
@options.workers
@options.force
def train(
    sources: Path | None,
    offline: bool,
    profiles: Path | None,
    out: Path,
    trees: int | None,
    workers: int | None,
    force: bool,
) -> None:
    """Train a model on ClinVar's variant_summary.txt.gz in --sources, in ten folds by gene."""
    from trisense_build.model.train import DEFAULT_TREES, train
    from trisense_build.sources.download import reference_beside

    if sources is None:
        raise click.UsageError("Give --sources, a folder with ClinVar's variant_summary.txt.gz.")
    train(
        sources,
        reference_beside(sources, offline),
        out,
        profiles=profiles,
        trees=trees or DEFAULT_TREES,
        workers=workers or all_cores(),
        force=force,
    )
    click.echo(f"The model is in {out}; `trisense build --model {out}` scores with it.")


@click.command()
@options.release
def verify(release: Path | None) -> None:
    """Check a release's checksums, and that every prediction keeps its definitions."""
    from trisense.index import find_release
    from trisense_build.release.verify import problems

    folder = find_release(release)
    if found := list(problems(folder)):
        raise click.ClickException("\n  ".join([f"{folder} is faulty:", *found]))
    click.echo(f"{folder} is sound.")


COMMANDS = (build, encode, train, verify)
