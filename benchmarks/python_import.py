"""Times importing the Python package after its host language, and using a first intrinsic.

python benchmarks/python_import.py

It reads generated/python. CuTe DSL and Numba are taken from the interpreters that
CATALOG_GEN_CUTE_PYTHON and CATALOG_GEN_NUMBA_PYTHON name, by default the Makefile's.
"""

import os
import subprocess
import sys
from pathlib import Path

from catalog_gen.cli.output import show_table

ROOT = Path(__file__).parents[1]
REPEATS = 5
HOSTS = {"triton": "triton.language", "cute": "cutlass.cute", "numba": "numba.cuda"}
SCRIPT = """
import time
marks = [time.process_time()]
import {host}
marks.append(time.process_time())
import ptx_intrinsics.{language} as ptx
marks.append(time.process_time())
ptx.portable.cvt_rn_satfinite_e2m1x2_f32
marks.append(time.process_time())
print(*(after - before for before, after in zip(marks, marks[1:])))
"""


def interpreter(language: str) -> str:
    default = sys.executable if language == "triton" else f"{ROOT}/.venv-{language}/bin/python"
    return os.environ.get(f"CATALOG_GEN_{language.upper()}_PYTHON", default)


def seconds(language: str) -> list[float]:
    # -B: the package is compiled afresh each time, which is the slower case.
    command = [
        interpreter(language),
        "-B",
        "-c",
        SCRIPT.format(host=HOSTS[language], language=language),
    ]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "generated/python")}
    return list(map(float, subprocess.check_output(command, env=environment).split()))


def main() -> None:
    rows = [["", "host language", "ptx_intrinsics", "first name"]]
    for language in HOSTS:
        runs = [seconds(language) for _ in range(REPEATS)]
        rows.append([language, *(f"{min(step) * 1000:.0f}" for step in zip(*runs, strict=True))])
    print(f"Milliseconds of CPU time, best of {REPEATS}")
    show_table(rows)


if __name__ == "__main__":
    main()
