"""`generate`."""

from pathlib import Path

import click

from catalog_gen import lookup
from catalog_gen.cli.context import current_project
from catalog_gen.cli.options import global_options
from catalog_gen.cli.output import counted
from catalog_gen.diagnostics import Diagnostic, Report, UsageError, did_you_mean, quoted
from catalog_gen.diagnostics.files import write_atomically
from catalog_gen.emit.languages import EMITTERS, emit
from catalog_gen.emit.source import Source
from catalog_gen.emit.tree import plan_update
from catalog_gen.ledger.file import LEDGER_FILE
from catalog_gen.model import Catalog
from catalog_gen.project import Project, locked


@click.command("generate")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write here instead of the project's generated/.",
)
@click.option(
    "--emit",
    "wanted",
    multiple=True,
    metavar="LANG,...",
    help=f"Write only these: {', '.join(EMITTERS)}.",
)
@click.option(
    "--only",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="Write only the intrinsics that match. Needs --out.",
)
@global_options
def command(out: Path | None, wanted: tuple[str, ...], patterns: tuple[str, ...]) -> None:
    """Append new ABI ids to the ledger and write the output."""
    project = current_project()
    languages = _languages(wanted)
    if out is None:
        project.require_writable("pass --out DIR to write the bundled catalog's output")
        if patterns:
            message = "--only would remove every other intrinsic from generated/"
            raise UsageError(Diagnostic("only-needs-out", message, "pass --out DIR as well"))
    folder = out or project.root / "generated"

    with locked(project.root / LEDGER_FILE), locked(folder):
        catalog = proved_catalog(project)
        records = lookup.chosen(catalog, patterns)
        files = emit(Source(catalog, records, project.evidence), languages)
        update = plan_update(folder, str(out or "generated"), files, EMITTERS.keys() - languages)
        # The ledger goes first: output must never show an id that the ledger does not hold.
        if new_entries := project.assignment.new_entries:
            project.require_writable()
            text = project.assignment.ledger_text
            write_atomically(project.root / LEDGER_FILE, text, durable=True)
        update.apply()
    click.echo(
        f"{counted(len(records), 'intrinsic')}, {counted(len(new_entries), 'new ABI id')}; "
        f"{counted(len(update.write), 'file')} written, {len(update.delete)} deleted, "
        f"{len(files) - len(update.write)} unchanged"
    )


def proved_catalog(project: Project) -> Catalog:
    """The catalog, if both the ledger and the evidence agree with it."""
    admitted = project.admitted
    report = Report()
    with report.collecting():
        catalog = project.assignment.catalog
    with report.collecting():
        project.evidence.require_support(admitted if report else catalog)
    report.raise_if_any()
    return catalog


def _languages(wanted: tuple[str, ...]) -> list[str]:
    names = [name.strip().lower() for group in wanted for name in group.split(",")]
    for name in names:
        if name not in EMITTERS:
            message = f"{quoted(name)} is not an output language"
            raise UsageError(Diagnostic("unknown-language", message, did_you_mean(name, EMITTERS)))
    return [language for language in EMITTERS if not names or language in names]
