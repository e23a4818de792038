"""Times whole `catalog-gen` processes.

    .venv/bin/python benchmarks/generator_speed.py [--scaling]

Each run of `generate` starts with no output, and only rows marked "cached" have a snapshot.
`--scaling` compares two synthetic catalogs, and takes a few minutes to record their evidence.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
RUNS = 5
VARIANTS = 25
SYNTHETIC_SIZES = (3_300, 33_000)
FORMS = [
    f'opcode = "{opcode}"\nresult = "{result}"\narguments = {arguments}\noperands = "{operands}"'
    for opcode, result, arguments, operands in (
        ("add.s32", "s32", ["a: s32"], "result, a, {n}"),
        ("mad.wide.u32", "u64", ["a: u32", "b: u32"], "result, a, b, {n}"),
        ("prmt.b32", "b32", ["a: b32", "b: b32"], "result, a, b, {n}"),
        ("setp.lt.s64", "pred", ["a: s64"], "result, a, {n}"),
    )
]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        project = Path(name, "project")
        for folder in ("catalog", "overlay", "abi_ledger", "evidence"):
            shutil.copytree(ROOT / folder, project / folder)
        count = len(json.loads(subprocess.check_output(command(project, "list", "--json"))))
        print(f"{count:,} intrinsics; the median of {RUNS} runs")
        whole_catalog_costs(project, count)
        for question in (
            "explain i1030",
            "resolve i1030 --target sm_120a",
            "eval i1030 0x3F80",
            "list cvt*bf16x2",
        ):
            report(f"{question}, first", measure(project, question))
            report(f"{question}, cached", measure(project, question, cached=True))

        if "--scaling" in sys.argv:
            costs = []
            for size in SYNTHETIC_SIZES:
                print(f"\n{size:,} synthetic intrinsics")
                costs.append(
                    whole_catalog_costs(synthetic_project(Path(name, str(size)), size), size)
                )
            for line, cost in costs[1].items():
                print(f"{line} takes {cost.seconds / costs[0][line].seconds:.1f} times as long")


def command(project: Path, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "catalog_gen", "--repo-root", str(project), *arguments]


def whole_catalog_costs(project: Path, count: int) -> dict[str, Cost]:
    costs = {line: measure(project, line) for line in ("generate", "check")}
    for line, cost in costs.items():
        report(line, cost, f"{cost.seconds * 1000 / count:.2f} ms an intrinsic")
    return costs


def measure(project: Path, line: str, *, cached: bool = False) -> Cost:
    cache = project.with_name("cache")
    seconds, peak = [], 0.0
    for _ in range(RUNS):
        if not cached:
            shutil.rmtree(cache, ignore_errors=True)
        if line == "generate":
            shutil.rmtree(project / "generated", ignore_errors=True)
        start = time.perf_counter()
        process = subprocess.Popen(
            command(project, *line.split()),
            stdout=subprocess.DEVNULL,
            env=os.environ | {"XDG_CACHE_HOME": str(cache)},
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        if status:
            raise SystemExit(f"`{line}` failed")
        peak = max(peak, usage.ru_maxrss * 1024 / 1e6)
    return Cost(statistics.median(seconds), peak)


def report(title: str, cost: Cost, note: str = "") -> None:
    print(f"{title:40} {cost.seconds:6.2f} s {cost.megabytes:6.0f} MB  {note}".rstrip())


def synthetic_project(root: Path, count: int) -> Path:
    """About `count` real instructions that differ in a constant, with evidence from ptxas."""
    (root / "overlay").mkdir(parents=True)
    size = len(FORMS) * VARIANTS
    shards = [f"family{number}.toml" for number in range(count // size)]
    (root / "overlay/overlay.toml").write_text(
        f'schema = 1\nfirst_abi_id = "i1030"\nshards = {shards}\n'
    )
    for number, shard in enumerate(shards):
        constants = list(range(number * VARIANTS, (number + 1) * VARIANTS))
        common = (
            f'axes.n = {constants}\nproduct_count = {VARIANTS}\nsuffix = "_by{{n}}"\n'
            'gate = "everywhere"\nsummary = "Takes {n} as its last operand."\n'
        )
        forms = "".join(f"[[form]]\n{common}{form}\n" for form in FORMS)
        (root / "overlay" / shard).write_text(f'schema = 1\nfamily = "family{number}"\n{forms}')
    for line in ("evidence record --stage ptxas", "generate"):
        subprocess.run(command(root, *line.split()), check=True, stdout=subprocess.DEVNULL)
    return root


if __name__ == "__main__":
    main()
