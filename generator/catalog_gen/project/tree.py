"""Writes an output folder, or compares one with what it should hold.

The manifest lists the files that the tool owns. No other file is ever deleted or overwritten.
It never names a file that is yet to be written, or already deleted. A journal holds the digests of
those, so that after a killed run the tool can still tell its own files from a user's.
"""

import difflib
import hashlib
import itertools
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from catalog_gen.diagnostics import Diagnostic, Report, Site, quoted, read_text
from catalog_gen.diagnostics.files import PARTIAL_SUFFIX, partial_of, write_together
from catalog_gen.emit.source import NOTICE, Files

MANIFEST = "manifest.txt"
_CONFLICT_MARKERS = tuple(mark * 7 for mark in "<|=>")
_MANIFEST_HEADING = f"# {NOTICE} It owns these files and no others."
_JOURNAL = f".journal{PARTIAL_SUFFIX}"
_DIFF_LINES = 40
# What compilers and package managers leave beside generated sources.
_BUILD_PRODUCTS = ("__pycache__", "target", "build", "Cargo.lock", "*.egg-info", ".*")

Untouched = Callable[[set[str]], Collection[str]]
"""Given the top-level folders of the owned files, names those that this run leaves alone."""


@dataclass(frozen=True, slots=True)
class Update:
    """The changes that would bring a folder up to date. Planning one writes nothing."""

    folder: Path
    write: Files
    delete: list[str]
    owned_before: set[str]
    owned: set[str]

    def apply(self) -> None:
        folder, journal = self.folder, self.folder / _JOURNAL
        for path in {MANIFEST, _JOURNAL, *self.owned_before, *_read_journal(folder)}:
            partial_of(folder / path).unlink(missing_ok=True)
        if journal.exists():
            self._write_manifest(self.owned_before)
        if due := {path: _current(folder / path) or "" for path in self.delete} | self.write:
            write_together({journal: "".join(f"{_digest(t)} {p}\n" for p, t in due.items())})
        write_together({folder / path: text for path, text in self.write.items()})
        self._write_manifest(self.owned)
        for path in self.delete:
            (folder / path).unlink(missing_ok=True)
            for parent in PurePosixPath(path).parents[:-1]:
                with suppress(OSError):
                    (folder / parent).rmdir()
        journal.unlink(missing_ok=True)

    def _write_manifest(self, paths: Iterable[str]) -> None:
        if _current(self.folder / MANIFEST) != (text := _manifest_text(paths)):
            write_together({self.folder / MANIFEST: text})


def plan_update(
    folder: Path, name: str, files: Files, untouched: Untouched = lambda owned: ()
) -> Update:
    report = Report()
    owned = _read_manifest(folder, name, report)
    for path, digest in _read_journal(folder).items():
        if (text := _current(folder / path)) is not None and _digest(text) == digest:
            owned.add(path)
    write = {}
    for path, text in files.items():
        if not _stays_inside(folder, path):
            message = f"{name}/{path} leads outside the output folder"
            report.error("unsafe-path", message, "remove the link", Site(f"{name}/{path}"))
        elif _current(folder / path) != text:
            write[path] = text
            if os.path.lexists(folder / path) and path not in owned:
                message = f"{name}/{path} exists, and is not in the manifest"
                remedy = "move that file away, or give the output a folder of its own with --out"
                report.error("foreign-file", message, remedy, Site(f"{name}/{path}"))
    report.raise_if_any()
    kept = _untouched_among(owned, owned, untouched)
    return Update(folder, write, sorted(owned - kept - files.keys()), owned, kept | files.keys())


def check_tree(folder: Path, name: str, files: Files, untouched: Untouched, command: str) -> Report:
    """Every edited, missing and orphaned file, outside the `untouched` top-level folders.

    `command` is the one that would bring the folder up to date.
    """
    report = Report()
    owned = _read_manifest(folder, name, report)
    regenerate = f"run `{command}`"
    manifest = _manifest_text(files.keys() | _untouched_among(owned, owned, untouched))
    for path, text in {**files, MANIFEST: manifest}.items():
        shown = f"{name}/{path}"
        if (current := _current(folder / path)) is None:
            report.error("output-missing", f"{shown} is missing", regenerate, Site(shown))
        elif current != text:
            report.add(_changed(shown, current, text, regenerate))
    present = {path for path in owned if (folder / path).is_file()} | set(_walk(folder))
    present -= _untouched_among(present, owned, untouched)
    for path in sorted(present - files.keys() - {MANIFEST}):
        is_ours = path in owned or path.endswith(PARTIAL_SUFFIX)
        remedy = regenerate if is_ours else "it is not in the manifest, so move it elsewhere"
        shown = f"{name}/{path}"
        report.error("output-orphaned", f"{shown} is orphaned", remedy, Site(shown))
    return report


def _untouched_among(paths: Iterable[str], owned: set[str], untouched: Untouched) -> set[str]:
    folders = untouched({path.partition("/")[0] for path in owned})
    return {path for path in paths if path.partition("/")[0] in folders}


def _changed(shown: str, current: str, text: str, remedy: str) -> Diagnostic:
    old, new = current.split("\n"), text.split("\n")
    pairs = enumerate(itertools.zip_longest(old, new))
    first = next(index for index, (left, right) in pairs if left != right)
    # difflib is quadratic, so it sees only a window around the first difference.
    window = slice(max(first - 2, 0), first + 5 * _DIFF_LINES)
    diff = list(difflib.unified_diff(old[window], new[window], lineterm="", n=2))[2:]
    lines = ["..." if line.startswith("@@") else line[:300] for line in diff[1:_DIFF_LINES]]
    note = "\n    ".join(["- is on disk, + is what would be generated", *lines])
    site = Site(shown, known_line=first + 1)
    return Diagnostic("output-changed", f"{shown} has changed", remedy, site, notes=(note,))


def _current(path: Path) -> str | None:
    """A file's text, with line ends as the emitters write them."""
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else None


def _manifest_text(paths: Iterable[str]) -> str:
    return "\n".join([_MANIFEST_HEADING, *sorted(paths), ""])


def _read_manifest(folder: Path, name: str, report: Report) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    shown = f"{name}/{MANIFEST}"
    heading, *lines = read_text(folder / MANIFEST, shown).split("\n")
    if heading != _MANIFEST_HEADING:
        remedy = "restore it from git, or choose another --out"
        report.error("foreign-file", f"{shown} was not written by this tool", remedy, Site(shown))
        return set()
    paths = set()
    for number, line in enumerate(lines, start=2):
        if line.startswith(_CONFLICT_MARKERS):
            continue
        if line and _stays_inside(folder, line) and not (folder / line).is_dir():
            paths.add(PurePosixPath(line).as_posix())
        elif line:
            message = f"{quoted(line)} is not a file inside the output folder"
            report.error("unsafe-path", message, "remove the line", Site(shown, known_line=number))
    return paths


def _read_journal(folder: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in (_current(folder / _JOURNAL) or "").splitlines())
    return {path: digest for digest, _, path in lines if path and _stays_inside(folder, path)}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _stays_inside(folder: Path, path: str) -> bool:
    relative = PurePosixPath(path)
    if not path.isprintable() or relative.is_absolute() or ".." in relative.parts or "\\" in path:
        return False
    return (folder / path).parent.resolve().is_relative_to(folder.resolve())


def _walk(folder: Path) -> Iterable[str]:
    def is_product(name: str) -> bool:
        is_hidden = any(fnmatchcase(name, pattern) for pattern in _BUILD_PRODUCTS)
        return is_hidden and not name.endswith(PARTIAL_SUFFIX)

    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_product(name)]
        for name in itertools.filterfalse(is_product, names):
            yield Path(parent, name).relative_to(folder).as_posix()
