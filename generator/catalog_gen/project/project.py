"""A catalog project on disk: its catalog, ledger and evidence, each loaded on first use.

Admission, the ledger and the evidence are imported on first use too: a question that the snapshot
answers takes less time than pydantic does to load.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from catalog_gen.admit import OVERLAY_FILE
from catalog_gen.diagnostics import (
    CatalogError,
    Diagnostic,
    Report,
    UsageError,
    read_text,
    read_toml,
)
from catalog_gen.evidence.releases import LABEL as RELEASES_LABEL
from catalog_gen.forking import meanwhile
from catalog_gen.ledger import LEDGER_FILE
from catalog_gen.model import Catalog, Intrinsic, Platform
from catalog_gen.project import filters, lookup, words
from catalog_gen.project.packed import PackedCatalog
from catalog_gen.project.snapshot import Snapshot

if TYPE_CHECKING:
    from catalog_gen.evidence.releases.verdicts import Releases
    from catalog_gen.evidence.stages import Evidence
    from catalog_gen.ledger.assign import Assignment
    from catalog_gen.ledger.file import Ledger
    from catalog_gen.project.instructions import Instructions

INPUT_FOLDERS = ("overlay", "catalog", "abi_ledger", "evidence")
_ENTRY_BYTES = 250


def bundled_root() -> Path:
    """A wheel carries the catalog inside the package; an editable install uses its checkout's."""
    package = Path(__file__).parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


class Project:
    def __init__(self, root: Path, *, read_only: bool = False) -> None:
        self.root = root
        self.read_only = read_only

    @classmethod
    def find(cls, root: Path | None = None) -> "Project":
        """The project at `root`, else the nearest one upward, else the bundled one."""
        if root is not None:
            if not (root / OVERLAY_FILE).is_file():
                message = f"{root} has no {OVERLAY_FILE}"
                remedy = "name the folder that holds overlay/, or start one with `catalog-gen init`"
                raise UsageError(Diagnostic("no-project", message, remedy))
            return cls(root)
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / OVERLAY_FILE).is_file():
                return cls(folder)
        return cls(bundled_root(), read_only=True)

    @cached_property
    def has_dropped(self) -> bool:
        """Whether the platform has the targets that CUDA dropped. Only one stage can prove them."""
        return bool(self._release_files())

    def _release_files(self) -> list[Path]:
        return sorted((self.root / "evidence").glob(f"*/{RELEASES_LABEL}.json"))

    def admit_platform(self, report: Report, *, with_dropped: bool = False) -> Platform:
        """The platform facts alone, for work that must not wait for the shards."""
        from catalog_gen.admit.platform import admit_platform

        folders = self.root / "catalog", bundled_root() / "catalog"
        return admit_platform(*folders, report, with_dropped=with_dropped)

    @cached_property
    def admitted(self) -> Catalog:
        """The catalog without ABI ids, for work that must not wait for the ledger."""
        from catalog_gen.admit.overlay import admit

        return admit(self.root, bundled_root() / "catalog", with_dropped=self.has_dropped)

    @cached_property
    def unconfirmed(self) -> list[Intrinsic]:
        """The admitted records that `catalog` does not offer on the dropped targets."""
        from catalog_gen.evidence.releases.offer import unconfirmed

        return unconfirmed(self.admitted, self.evidence.store) if self.has_dropped else []

    @cached_property
    def ledger(self) -> "Ledger":
        from catalog_gen.ledger.file import parse_ledger

        return parse_ledger(self._ledger_text, LEDGER_FILE)

    @contextmanager
    def reading_ledger(self) -> Iterator[None]:
        """A second core reads the ledger meanwhile. Its errors wait until `ledger` is used."""
        path = self.root / LEDGER_FILE
        entries = path.stat().st_size // _ENTRY_BYTES if path.exists() else 0
        with meanwhile(lambda: self.ledger, records=entries) as ledger:
            yield
            with suppress(CatalogError):
                self.ledger = ledger()

    @cached_property
    def _ledger_text(self) -> str:
        path = self.root / LEDGER_FILE
        if path.exists():
            return read_text(path, LEDGER_FILE)
        from catalog_gen.ledger.file import EMPTY_LEDGER

        return EMPTY_LEDGER

    def snapshot(self) -> Snapshot:
        folders = {self.root / "overlay", self.root / "catalog", bundled_root() / "catalog"}
        if self.builds_on_bundled:
            folders.add(bundled_root() / "overlay")
        return Snapshot(self.root, folders, self._release_files)

    @cached_property
    def assignment(self) -> "Assignment":
        from catalog_gen.evidence.releases.offer import withholding
        from catalog_gen.ledger.assign import assign_ids

        return assign_ids(withholding(self.admitted, self.unconfirmed), self.ledger)

    @cached_property
    def catalog(self) -> Catalog:
        """The catalog with ABI ids. A new record has the id that `generate` would give it."""
        if self._packed:
            return self._with_true_claims(self._packed.unpack())
        self._snapshot.save(self._ledger_text, self.assignment.catalog)
        return self._with_true_claims(self.assignment.catalog)

    @cached_property
    def platform(self) -> Platform:
        return self.about([]).platform

    def named(self, names: Sequence[str]) -> list[Intrinsic]:
        """As `lookup.find_all`. Only advice on an unknown name waits for the whole catalog."""
        part = self.about(names)
        is_enough = all(lookup.get(part, name) for name in names)
        return lookup.find_all(part if is_enough else self.catalog, names)

    def listed(self, wanted: Sequence[str]) -> list[Intrinsic]:
        """As `filters.filtered`. Text or a pattern in first place spares unpacking the rest."""
        is_text = bool(wanted and re.fullmatch(r"[\w.:*?]+", wanted[0]))
        is_text = is_text and not words.read(wanted, self.platform)
        if self._packed and is_text and wanted[0].lower() not in self.platform.aliases:
            part = self._with_true_claims(self._packed.unpack(wanted[:1], wanted[0]))
            # An axis that the part lacks may be one that the catalog has.
            with suppress(UsageError):
                return filters.filtered(part, wanted)
        return filters.filtered(self.catalog, wanted)

    def about(self, names: Sequence[str]) -> Catalog:
        """The catalog, or as much of it as these names need."""
        return self._with_true_claims(self._packed.unpack(names)) if self._packed else self.catalog

    @cached_property
    def _packed(self) -> PackedCatalog | None:
        self._snapshot = self.snapshot()
        return self._snapshot.load(self._ledger_text)

    def _with_true_claims(self, catalog: Catalog) -> Catalog:
        if any(record.claims_executed for record in catalog.intrinsics):
            self.evidence.require_claimed_runs(catalog)
        return catalog

    @cached_property
    def evidence(self) -> "Evidence":
        from catalog_gen.evidence.stages import Evidence, open_store

        inherited = open_store(bundled_root()) if self.builds_on_bundled else None
        return Evidence(open_store(self.root, inherited))

    @cached_property
    def builds_on_bundled(self) -> bool:
        """Admission reports an overlay that cannot be read."""
        with suppress(CatalogError):
            return "bundled" in read_toml(self.root / OVERLAY_FILE, OVERLAY_FILE)[0]
        return False

    @cached_property
    def releases(self) -> "Releases":
        from catalog_gen.evidence.releases.verdicts import Releases

        return Releases(self.evidence.store, self.platform)

    @cached_property
    def instructions(self) -> "Instructions":
        from catalog_gen.project.instructions import Instructions

        return Instructions(self.root)

    def chosen(self, patterns: Sequence[str]) -> list[Intrinsic]:
        """The forms that `--only` chooses. Only an ABI id waits for the ledger."""
        needs_ids = any(re.match(r"i[\d*?\[]", pattern, re.IGNORECASE) for pattern in patterns)
        found = filters.chosen(self.catalog if needs_ids else self.admitted, patterns)
        forms = dict.fromkeys((r.described.base or r.described).id for r in found)
        return [self.admitted.described.by_id[name] for name in forms]

    def require_writable(self, remedy: str = "") -> None:
        if self.read_only:
            message = "no project was found here, and the bundled catalog is read-only"
            remedy = (
                remedy or "pass --repo-root DIR, or start a project with `catalog-gen init DIR`"
            )
            raise UsageError(Diagnostic("no-project", message, remedy))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Waits for any other command that is changing `folder`."""
    import tempfile

    from filelock import FileLock

    # The lock lives elsewhere so that it leaves nothing in a checkout or an output folder.
    # It stays there, and another user could not open it, so each has their own.
    user = os.getuid() if sys.platform != "win32" else 0
    name = f"{user}-{hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:24]}"
    with FileLock(Path(tempfile.gettempdir(), f"catalog-gen-{name}.lock")):
        yield
