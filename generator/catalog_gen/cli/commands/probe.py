"""`probe`."""

from pathlib import Path
from typing import Any

import click

from catalog_gen.cli.candidate import probe_candidate
from catalog_gen.cli.context import current_project
from catalog_gen.cli.options import EXISTING_FILE, global_options, tool_options


@click.command("probe")
@click.option(
    "--candidate",
    type=EXISTING_FILE,
    required=True,
    metavar="SHARD",
    help="Measure a shard that has no gates yet, and print them as TOML to paste.",
)
@tool_options
@global_options
def command(candidate: Path, **settings: Any) -> None:
    """Measure a shard that is not admitted yet."""
    probe_candidate(current_project(), candidate, settings)
