"""Runs a tool under a time limit, and keeps its failures apart from its verdicts."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from catalog_gen.diagnostics import CatalogError, Diagnostic, UsageError

DEFAULT_TIMEOUT = 300.0


class ToolFailure(CatalogError):
    """A tool crashed, hung or gave no verdict. This is never a refusal of an instruction."""


def missing_tool(tool: str, extra: str) -> UsageError:
    remedy = f"run `pip install '.[{extra}]'` in a checkout of catalog-gen"
    return UsageError(Diagnostic("missing-tool", f"{tool} is not installed", remedy))


def run_tool(
    command: Sequence[str | Path],
    *,
    timeout: float = DEFAULT_TIMEOUT,
    cwd: Path | None = None,
    stdin: str = "",
) -> subprocess.CompletedProcess[str]:
    """A non-zero exit status is returned. Death by a signal and a time-out are raised."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            cwd=cwd,
            check=False,
        )
    except subprocess.TimeoutExpired:
        message = f"{name} did not finish in {timeout:g} s"
        remedy = "run the command again, with a larger --timeout if the machine is slow"
        raise ToolFailure(Diagnostic("tool-timeout", message, remedy)) from None
    except OSError as error:
        message = f"cannot run {command[0]}: {error.strerror}"
        raise UsageError(Diagnostic("missing-tool", message, "check the path")) from None
    if result.returncode < 0:
        message = f"{name} crashed with signal {-result.returncode}"
        notes = tuple(result.stderr.splitlines()[-5:])
        remedy = "run the command again; if it repeats, try another build of the tool"
        raise ToolFailure(Diagnostic("tool-crash", message, remedy, notes=notes))
    return result
