"""Digests of expected outputs. The slow ones are kept in the user's cache folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from catalog_gen.diagnostics import CatalogError
from catalog_gen.diagnostics.files import write_atomically
from catalog_gen.evidence.runtime.check import Check
from catalog_gen.evidence.runtime.runner import formats


class Expectation(NamedTuple):
    digest: str
    piece_sums: str


def expectation(check: Check) -> Expectation:
    """All routes of a record have one `cache_key`, so the model runs once for them all."""
    if not check.cache_key:
        return _compute(check)
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = home / "catalog-gen/expected" / check.cache_key
    with suppress(OSError, ValueError):
        digest, sums = path.read_text(encoding="ascii").split()
        return Expectation(digest, sums)
    computed = _compute(check)
    with suppress(CatalogError):  # Without a cache, the next run is only slower.
        write_atomically(path, " ".join(computed))
    return computed


def _compute(check: Check) -> Expectation:
    output = check.expected().tobytes()
    assert len(output) == check.output_size, f"{len(output)} bytes, not {check.output_size}"
    return Expectation(formats.content_digest(output), formats.piece_sums(output))
