"""NVIDIA's assembler."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from catalog_gen.model import PtxVersion
from catalog_gen.toolchain.process import DEFAULT_TIMEOUT, ToolCrash, run_tool, wrong_tool
from catalog_gen.toolchain.wheels import wheel_file

# Only the line number and the severity are relied on: the wording changes between releases.
# The file name matters: ptxas also reports lines of its own built-in macros.
_LINE_ERROR = re.compile(r"module\.ptx, line (\d+); (?:error|fatal) *: *(.*)")
# Only speed depends on this wording.
_SYNTAX_ERROR = re.compile(r"module\.ptx, line (\d+); fatal *: Parsing error")


@dataclass(frozen=True, slots=True)
class Assembly:
    """`cubin` is None unless ptxas exited with 0. `errors` holds the errors of each line."""

    cubin: bytes | None
    errors: dict[int, str]
    log: str

    @property
    def unparsable_line(self) -> int | None:
        """The line with a syntax error, after which ptxas read no further."""
        return int(match[1]) if (match := _SYNTAX_ERROR.search(self.log)) else None


def module_header(target: str, ptx: PtxVersion) -> list[str]:
    return [f".version {ptx}", f".target {target}", ".address_size 64"]


class Ptxas:
    def __init__(self, path: Path | None = None, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.path = path.absolute() if path else wheel_file("nvidia-cuda-nvcc", "bin/ptxas")
        self.timeout = timeout
        self.knows = cache(self._knows)

    @cached_property
    def version(self) -> str:
        banner = run_tool([self.path, "--version"], timeout=self.timeout).stdout
        if not (match := re.search(r", V(\d+\.\d+\.\d+)", banner)):
            raise wrong_tool(self.path, "does not report a ptxas version", "ptxas")
        return match[1]

    def assemble(self, ptx: str, target: str, options: Sequence[str] = ()) -> Assembly:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "module.ptx").write_text(ptx, encoding="utf-8")
            arguments = ["-arch", target, *options, "module.ptx", "-o", "module.cubin"]
            result = run_tool([self.path, *arguments], timeout=self.timeout, cwd=folder)
            output = folder / "module.cubin"
            cubin = output.read_bytes() if result.returncode == 0 and output.exists() else None
        messages: dict[int, dict[str, None]] = {}
        for line, message in _LINE_ERROR.findall(result.stderr):
            messages.setdefault(int(line), {})[message] = None
        errors = {line: "; ".join(texts) for line, texts in messages.items()}
        return Assembly(cubin, errors, result.stdout + result.stderr)

    def _knows(self, target: str, ptx: PtxVersion) -> bool:
        """Whether this release accepts an empty module for the pair."""
        lines = [*module_header(target, ptx), ".visible .entry empty() { ret; }", ""]
        try:
            return self.assemble("\n".join(lines), target).cubin is not None
        except ToolCrash as crash:
            # ptxas 12.0 crashes after it has given this verdict.
            if "Unsupported .version" in str(crash):
                return False
            raise
