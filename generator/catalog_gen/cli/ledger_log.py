"""A ledger as it was in each commit since a base."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from catalog_gen.diagnostics import CatalogError, Diagnostic, Report, Site
from catalog_gen.ledger.file import EMPTY_LEDGER, Ledger, check_ledger, parse_ledger
from catalog_gen.ledger.history import breaks
from catalog_gen.toolchain.git import Repository

_REWRITE = "take the change out with `git rebase -i`, or choose a base after this commit"


class LedgerLog:
    def __init__(self, repository: Repository, path: Path, name: str, base: str) -> None:
        self.commits = repository.commits_since(base)
        self._repository, self._name, self._base = repository, name, base
        ids = list({base, *(each for c in self.commits for each in (c.id, *c.parents))})
        self._blobs = dict(zip(ids, repository.blobs(path, ids), strict=True))
        self._parsed = lru_cache(maxsize=8)(self._parse)

    def ever_active(self) -> set[str]:
        """The names that some commit had as active entries."""
        ledgers = (self._parsed(blob) for blob in set(self._blobs.values()))
        return {
            entry.catalog_id
            for ledger in ledgers
            if isinstance(ledger, Ledger)
            for entry in ledger.entries
            if entry.status == "active"
        }

    def breaks(self) -> Iterator[Diagnostic]:
        """Each commit must extend its parent's ledger.

        A merge renumbers one side's entries, so it must extend one of its parents. Unless it
        comes from a branch that lacks the base, it must extend the base too.
        """
        descendants = {self._base}
        for commit in self.commits:
            steps = (self._step(parent, commit.id) for parent in commit.parents)
            found = min(steps, key=len, default=[])
            if descendants.intersection(commit.parents):
                descendants.add(commit.id)
                if len(commit.parents) > 1 and not found:
                    found = self._step(self._base, commit.id)
            for problem in found:
                message = f"in commit {commit.id[:12]}, {problem.message}"
                yield replace(problem, message=message, help=_REWRITE)

    def _step(self, parent: str, commit: str) -> list[Diagnostic]:
        if self._blobs[parent] == self._blobs[commit]:
            return []
        if self._blobs[commit] is None:
            return [Diagnostic("ledger-deleted", f"{self._name} was deleted", "", Site(self._name))]
        old, new = self._at(parent), self._at(commit)
        if isinstance(new, CatalogError):
            return list(new.diagnostics)
        report = Report()
        check_ledger(new, report)
        # A parent that does not parse is reported as a commit of its own.
        return [*report, *(breaks(old, new) if isinstance(old, Ledger) else ())]

    def _at(self, commit: str) -> Ledger | CatalogError:
        ledger = self._parsed(self._blobs[commit])
        if isinstance(ledger, CatalogError):
            return ledger
        return replace(ledger, site=replace(ledger.site, file=f"{commit[:12]}:{self._name}"))

    def _parse(self, blob: str | None) -> Ledger | CatalogError:
        text = self._repository.text(blob) if blob else EMPTY_LEDGER
        try:
            return parse_ledger(text, self._name)
        except CatalogError as error:
            return error
