"""The one way that files are written: whole, or not at all."""

import os
from pathlib import Path

from catalog_gen.diagnostics.report import CatalogError, Diagnostic

PARTIAL_SUFFIX = ".catalog-gen-partial"


def partial_of(path: Path) -> Path:
    """Where `path` is written first. The name is fixed, so what a killed run left can be found."""
    return path.with_name(f".{path.name}{PARTIAL_SUFFIX}")


def write_atomically(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """`durable` also survives a power cut, for files that no later run could write again."""
    partial = partial_of(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        message = f"cannot write {path}: {error.strerror}"
        remedy = "fix that and run the command again; it will complete the work"
        raise CatalogError(Diagnostic("unwritable-file", message, remedy)) from None
