"""The entry point: gathers the commands, and turns errors into messages."""

import gc
import os
import signal
import sys

import click

from trisense_cli import building, querying
from trisense_schema.errors import TrisenseError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="trisense")
def cli() -> None:
    """Predictions for every amino-acid substitution in the human proteome."""


for command in (*querying.COMMANDS, *building.COMMANDS):
    cli.add_command(command)


def main() -> None:
    # As an exception, so that half-written files of patients' variants are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Commands make millions of objects and few cycles; collecting would take a third of the time.
    gc.set_threshold(200_000, 50, 100)
    try:
        cli()
    except TrisenseError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        sys.exit(f"Error: {error.filename}: {cause}" if error.filename else f"Error: {cause}")
