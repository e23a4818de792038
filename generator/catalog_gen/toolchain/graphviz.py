"""Graphviz's `dot`."""

import shutil
from pathlib import Path

from catalog_gen.diagnostics import Diagnostic, UsageError
from catalog_gen.toolchain.process import ToolFailure, run_tool


def draw(dot_text: str, image_format: str, path: Path) -> None:
    if not (dot := shutil.which("dot")):
        remedy = "run `apt-get install graphviz`, or write a .dot or .mmd file, which needs no tool"
        raise UsageError(Diagnostic("missing-tool", "Graphviz is not installed", remedy))
    result = run_tool([dot, f"-T{image_format}", f"-o{path}"], stdin=dot_text)
    if result.returncode:
        notes = tuple(result.stderr.splitlines()[:5])
        message = f"Graphviz did not write {path}"
        raise ToolFailure(Diagnostic("tool-failed", message, "see its message", notes=notes))
