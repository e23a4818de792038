"""The files under evidence/: `FAMILY/LABEL.json`, one for each family and tool."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, quoted, read_text
from catalog_gen.diagnostics.files import write_atomically
from catalog_gen.model import Intrinsic, Route

Outcome = Mapping[str, str]
"""What a tool did, as flat text: usually one result for each target."""
Others = TypeVarTuple("Others")
Result = TypeVar("Result")

_KEYS = {"schema": int, "tool": str, "version": str, "outcomes": dict, "entries": dict}
_RECORD_AGAIN = "restore the file from git, or delete it and run `catalog-gen evidence record`"


class Tool(NamedTuple):
    name: str
    version: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Recorded(NamedTuple):
    probe: str
    """The digest of everything that the tool was given."""
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class EvidenceFile:
    """Entries are keyed by id, or by `id@route` for a fallback."""

    family: str
    label: str
    tool: Tool
    entries: Mapping[str, Recorded] = field(hash=False)

    @property
    def name(self) -> str:
        return f"evidence/{self.family}/{self.label}.json"

    def fresh(self, key: str, probe: str) -> Outcome | None:
        """The outcome, unless it is missing or was recorded for another probe."""
        entry = self.entries.get(key)
        return entry.outcome if entry and entry.probe == probe else None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def by_outcome(
    function: Callable[[Outcome, *Others], Result],
) -> Callable[[Outcome, *Others], Result]:
    """As `cache`. Many entries share one outcome, which is too large to hash for each of them."""
    known: dict[tuple[object, ...], tuple[Outcome, Result]] = {}

    def cached(outcome: Outcome, *others: *Others) -> Result:
        if (key := (id(outcome), *others)) not in known:
            # Kept, so that no other object can take its id.
            known[key] = outcome, function(outcome, *others)
        return known[key][1]

    return cached


class EvidenceStore:
    """`is_outcome` is given a file's label and an outcome, and says if its stage could write it.

    Entries that `inherited` holds are read from there, and not written again.
    """

    def __init__(
        self,
        root: Path,
        is_outcome: Callable[[str, Outcome], bool],
        inherited: "EvidenceStore | None" = None,
    ) -> None:
        self._is_outcome, self._inherited = is_outcome, inherited
        self.folder = root / "evidence"
        self._files: dict[tuple[str, str], EvidenceFile | None] = {}
        self._labels = cache(self._list_labels)
        self.files = cache(self._list_files)

    def _list_files(self, family: str, prefix: str = "") -> list[EvidenceFile]:
        """The family's files whose label starts with `prefix`, such as `llvm-`."""
        labels = (label for label in self._labels(family) if label.startswith(prefix))
        return [file for label in labels if (file := self.load(family, label))]

    def load(self, family: str, label: str) -> EvidenceFile | None:
        if (family, label) not in self._files:
            below = self._inherited.load(family, label) if self._inherited else None
            exists = label in self._labels(family) and self._path(family, label).exists()
            file = self._read(family, label) if exists else below
            # A file names one tool, so the entries of another version cannot join it.
            if file and below and file is not below and file.tool == below.tool:
                file = replace(file, entries={**below.entries, **file.entries})
            self._files[family, label] = file
        return self._files[family, label]

    def save(self, file: EvidenceFile, *, must_exist: bool = False) -> None:
        """`must_exist` writes a file even if all of its entries are inherited."""
        is_missing = must_exist and not self._path(file.family, file.label).exists()
        if is_missing or file != self.load(file.family, file.label):
            path, own = self._path(file.family, file.label), self._not_inherited(file)
            if own.entries or is_missing or path.exists() or not self._inherited:
                write_atomically(path, _render(own), durable=True)
            self._files[file.family, file.label] = file
            self._labels.cache_clear()
            self.files.cache_clear()

    def find(self, name: str) -> Path | None:
        """A file that belongs to no family: this store's own, or else the inherited one."""
        if (path := self.folder / name).exists():
            return path
        return self._inherited.find(name) if self._inherited else None

    def _not_inherited(self, file: EvidenceFile) -> EvidenceFile:
        below = self._inherited.load(file.family, file.label) if self._inherited else None
        known = below.entries if below and below.tool == file.tool else {}
        return replace(file, entries={k: e for k, e in file.entries.items() if known.get(k) != e})

    def _path(self, family: str, label: str) -> Path:
        return self.folder / family / f"{label}.json"

    def _list_labels(self, family: str) -> list[str]:
        labels = {path.stem for path in (self.folder / family).glob("[!.]*.json")}
        return sorted(labels.union(self._inherited._labels(family) if self._inherited else ()))

    def _read(self, family: str, label: str) -> EvidenceFile:
        name = f"evidence/{family}/{label}.json"
        text = read_text(self._path(family, label), name)

        def refusal(rule: str, message: str, line: int) -> CatalogError:
            site = Site(name, known_line=line)
            return CatalogError(Diagnostic(rule, message, _RECORD_AGAIN, site))

        def line_of(word: str) -> int:
            return text.count("\n", 0, max(text.find(json.dumps(word)), 0)) + 1

        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            message = f"{name} is not valid JSON: {getattr(error, 'msg', 'it is too large')}"
            raise refusal("evidence-damaged", message, getattr(error, "lineno", 1)) from None
        if (key := _damaged_key(data)) is not None:
            message = f"{name} is damaged: {quoted(key)} is not as this tool writes it"
            raise refusal("evidence-damaged", message, line_of(key))
        intact = {key: o for key, o in data["outcomes"].items() if key == _outcome_name(o)}
        for key, outcome in intact.items():
            if not self._is_outcome(label, outcome):
                message = f"{name} is damaged: no run of the tool gives the outcome {key}"
                raise refusal("evidence-damaged", message, line_of(key))
        entries = {}
        for key, (probe, outcome) in data["entries"].items():
            if outcome not in intact:
                message = f"the outcome of {key} was not written by this tool"
                raise refusal("evidence-edited", message, line_of(outcome))
            entries[key] = Recorded(probe, intact[outcome])
        return EvidenceFile(family, label, Tool(data["tool"], data["version"]), entries)


def _damaged_key(data: Any) -> str | None:
    """The first key with a value of the wrong shape. Questions cannot wait for pydantic to load."""
    data = data if isinstance(data, dict) else {}
    for key in (*_KEYS, *data):
        if key not in _KEYS or type(data.get(key)) is not _KEYS[key]:
            return key
    for key, outcome in data["outcomes"].items():
        if not isinstance(outcome, dict) or not all(map(_is_text, outcome.values())):
            return str(key)
    for key, entry in data["entries"].items():
        if not isinstance(entry, list) or list(map(type, entry)) != [str, str]:
            return str(key)
    unprintable = (key for key in ("tool", "version") if not _is_text(data[key]))
    return next(unprintable, None if data["schema"] == 1 else "schema")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.expandtabs().isprintable()


def _outcome_name(outcome: Outcome) -> str:
    """Outcomes are stored once, under a name that depends only on their content."""
    return digest(json.dumps(dict(outcome), sort_keys=True))[:10]


def _render(file: EvidenceFile) -> str:
    """JSON with one line for each outcome and each entry, so that diffs show what changed."""
    names = {key: _outcome_name(entry.outcome) for key, entry in file.entries.items()}
    outcomes = {names[key]: dict(entry.outcome) for key, entry in file.entries.items()}
    entries = {key: [entry.probe, names[key]] for key, entry in file.entries.items()}

    def table(rows: Mapping[str, object]) -> str:
        lines = (f"  {json.dumps(key)}: {json.dumps(rows[key])}" for key in sorted(rows))
        return "{\n" + ",\n".join(lines) + "\n }"

    return (
        f'{{\n "schema": 1,\n "tool": {json.dumps(file.tool.name)},\n'
        f' "version": {json.dumps(file.tool.version)},\n'
        f' "outcomes": {table(outcomes)},\n "entries": {table(entries)}\n}}\n'
    )


def entry_key(record: Intrinsic, route: Route) -> str:
    return record.id if route.is_native else f"{record.id}@{route.name}"
