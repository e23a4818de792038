"""The work of `generate` and `check`."""

import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from os.path import realpath
from pathlib import Path
from typing import NamedTuple

from catalog_gen.diagnostics import (
    Diagnostic,
    Report,
    Site,
    UsageError,
    counted,
    did_you_mean,
    quoted,
)
from catalog_gen.diagnostics.files import write_atomically
from catalog_gen.emit.languages import COMPANIONS, EMITTERS, LANGUAGES, ON_REQUEST, OWN, emit
from catalog_gen.emit.source import Files, Source
from catalog_gen.forking import meanwhile
from catalog_gen.ledger import LEDGER_FILE
from catalog_gen.ledger.file import check_ledger
from catalog_gen.model import Catalog
from catalog_gen.project import Project, locked
from catalog_gen.project.filters import with_flat
from catalog_gen.project.project import INPUT_FOLDERS
from catalog_gen.project.templates import own_outputs
from catalog_gen.project.tree import MANIFEST, check_tree, plan_update

_GENERATED = "generated"
# With the check of the evidence, whose digests they use again, these are half of the work.
_WITH_THE_EVIDENCE = ("docs",)


class Summary(NamedTuple):
    intrinsics: int
    files: int
    new_ids: int = 0
    written: int = 0
    deleted: int = 0


class Output:
    """The folder `out`, with the `wanted` languages for what `patterns` match."""

    def __init__(
        self, project: Project, out: Path | None, wanted: Sequence[str], patterns: Sequence[str]
    ) -> None:
        self.languages = _languages(wanted)
        if out is None:
            project.require_writable("pass --out DIR for the bundled catalog's output")
            if patterns:
                message = "generated/ holds every intrinsic, so --only cannot apply to it"
                raise UsageError(Diagnostic("only-needs-out", message, "pass --out DIR as well"))
        for inputs in INPUT_FOLDERS:
            if out and Path(realpath(out)).is_relative_to(realpath(project.root / inputs)):
                message = f"{out} lies in {inputs}/, which holds the project's input"
                raise UsageError(Diagnostic("unsafe-path", message, "choose another --out"))
        self.folder = out or project.root / _GENERATED
        self.name = str(out or _GENERATED)
        self._project, self._patterns = project, patterns
        options = {"--out": [str(out)] if out else [], "--emit": wanted, "--only": patterns}
        words = (word for flag, values in options.items() for v in values for word in (flag, v))
        self.generate_command = shlex.join(["catalog-gen", "generate", *words])

    def generate(self) -> Summary:
        """Appends new ABI ids to the ledger, and writes the files."""
        project, ledger = self._project, self._project.root / LEDGER_FILE
        with nullcontext() if project.read_only else locked(ledger), locked(self.folder):
            snapshot = project.snapshot()
            source, files = self._emitted()
            update = plan_update(self.folder, self.name, files, self._untouched)
            # The ledger goes first: output must never show an id that the ledger does not hold.
            new_ids = len(project.assignment.new_entries)
            if new_ids or not ledger.exists():
                remedy = "its ledger is behind; install from a commit that passes CI"
                project.require_writable(remedy)
                write_atomically(ledger, project.assignment.ledger_text, durable=True)
            update.apply()
            snapshot.save(project.assignment.ledger_text, source.catalog)
        changes = new_ids, len(update.write), len(update.delete)
        return Summary(len(source.records), len(files), *changes)

    def check(self) -> Summary:
        """Raises an error for everything that `generate` would change."""
        source, files = self._emitted()
        report, command = Report(), self.generate_command
        if new := self._project.assignment.new_entries:
            lacking = counted(len(new), "entry", "entries")
            message = f"{LEDGER_FILE} lacks {lacking}, starting with {new[0].catalog_id}"
            report.error("abi-unassigned", message, f"run `{command}`", Site(LEDGER_FILE))
        report.add(*check_tree(self.folder, self.name, files, self._untouched, command))
        report.raise_if_any()
        return Summary(len(source.records), len(files))

    def _untouched(self, owned: set[str]) -> set[str]:
        """The folders that this run leaves alone. The manifest knows those of own templates."""
        own = set() if OWN in self.languages else owned - EMITTERS.keys()
        return (EMITTERS.keys() - self.languages) | own

    def _emitted(self) -> tuple[Source, Files]:
        """The output, if both the ledger and the evidence agree with the catalog."""
        project, report = self._project, Report()
        catalog = self._catalog(report)
        with report.collecting():
            source = Source(catalog, with_flat(catalog, self._patterns), project.evidence)
        if report:
            with report.collecting():
                project.evidence.require_support(catalog)
            report.raise_if_any()
        ours = [language for language in self.languages if language in _WITH_THE_EVIDENCE]
        theirs = [language for language in self.languages if language not in (*ours, OWN)]
        with meanwhile(lambda: emit(source, theirs), records=len(source.records)) as their_files:
            project.evidence.require_support(catalog)
            files = emit(source, ours)
            if OWN in self.languages:
                files |= own_outputs(project.root, source)
            return source, files | their_files()

    def _catalog(self, report: Report) -> Catalog:
        """With ABI ids, unless `report` says why not. Raises if it cannot even be admitted."""
        project = self._project
        with report.collecting(), project.reading_ledger():
            admitted = project.admitted
        is_admitted = not report
        has_output = (project.root / _GENERATED / MANIFEST).exists()
        if not (project.root / LEDGER_FILE).exists() and has_output:
            message = f"{LEDGER_FILE} is missing, so the ids in generated/ would be given out anew"
            remedy = "restore it from git; to start the ids afresh, delete generated/ too"
            report.error("ledger-deleted", message, remedy, Site(LEDGER_FILE))
        with report.collecting():
            if is_admitted:
                admitted = project.assignment.catalog
            else:
                check_ledger(project.ledger, report)
        if not is_admitted:
            report.raise_if_any()
        return admitted


def _languages(wanted: Sequence[str]) -> list[str]:
    names = [name.strip().lower() for group in wanted for name in group.split(",")]
    for name in names:
        if name not in LANGUAGES:
            message = f"{quoted(name)} is not an output language"
            raise UsageError(Diagnostic("unknown-language", message, did_you_mean(name, LANGUAGES)))
    names += [COMPANIONS[name] for name in names if name in COMPANIONS]
    chosen = names or {*LANGUAGES} - {*ON_REQUEST}
    return [language for language in LANGUAGES if language in chosen]
