"""`evidence record`."""

from typing import Any

import click

from catalog_gen import lookup
from catalog_gen.cli.context import current_project
from catalog_gen.cli.options import global_options, tool_options
from catalog_gen.cli.runs import start_run
from catalog_gen.evidence.standing import STAGES
from catalog_gen.project import locked


@click.group("evidence")
@global_options
def command() -> None:
    """Record what the real tools do with each intrinsic."""


@command.command("record")
@click.option(
    "--stage",
    "stages",
    multiple=True,
    type=click.Choice(list(STAGES), case_sensitive=False),
    help="A stage to record. Default: ptxas.",
)
@click.option("--only", "patterns", multiple=True, metavar="PATTERN", help="Only what matches.")
@click.option("--force", is_flag=True, help="Record again what is already up to date.")
@tool_options
@global_options
def record(stages: tuple[str, ...], patterns: tuple[str, ...], **settings: Any) -> None:
    """Run the tools on whatever has no fresh evidence, and store the results."""
    project = current_project()
    project.require_writable()
    store = project.evidence.store
    with locked(store.folder):
        records = lookup.chosen(project.admitted, patterns)
        for name in (name for name in STAGES if name in (stages or ["ptxas"])):
            with start_run(project.admitted, store, records, **settings) as run:
                for line in STAGES[name].record(run):
                    click.echo(line)
