"""`check`."""

import click

from catalog_gen.cli.commands.generate import proved_catalog
from catalog_gen.cli.context import current_project
from catalog_gen.cli.options import global_options
from catalog_gen.cli.output import counted
from catalog_gen.diagnostics import Report, Site
from catalog_gen.emit.languages import EMITTERS, emit
from catalog_gen.emit.source import Source
from catalog_gen.emit.tree import check_tree
from catalog_gen.ledger.file import LEDGER_FILE


@click.command("check")
@global_options
def command() -> None:
    """Report every changed, missing or orphaned output file. Writes nothing."""
    project = current_project()
    project.require_writable()
    catalog = proved_catalog(project)
    files = emit(Source(catalog, catalog.intrinsics, project.evidence), EMITTERS)
    report = Report()
    if new_entries := project.assignment.new_entries:
        message = (
            f"{LEDGER_FILE} lacks {counted(len(new_entries), 'entry', 'entries')}, "
            f"starting with {new_entries[0].catalog_id}"
        )
        report.error("abi-unassigned", message, "run `catalog-gen generate`", Site(LEDGER_FILE))
    check_tree(project.root / "generated", "generated", files, report)
    report.raise_if_any()
    intrinsics = counted(len(catalog.intrinsics), "intrinsic")
    click.echo(f"up to date: {intrinsics}, {counted(len(files), 'file')}")
