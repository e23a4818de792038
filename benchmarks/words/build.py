"""Builds the GPU measurements of the word-wide conversions into a folder, for any Hopper machine.

CUTLASS=PATH/include python benchmarks/words/build.py DIR [speed] [sweep] [example]
python DIR/run.py                        # needs only NumPy and CuPy
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalog_gen.admit.fallbacks.formats import parameters
from catalog_gen.emit.languages import emit
from catalog_gen.emit.source import Source
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.resolve import route_for
from catalog_gen.model import Intrinsic
from catalog_gen.project import Project
from catalog_gen.project.tree import plan_update
from catalog_gen.semantics.reference import evaluate
from catalog_gen.semantics.values import lane_values
from catalog_gen.semantics.word_conversion import WordConversion, word_conversion_of
from catalog_gen.toolchain.ptxas import Ptxas
from catalog_gen.toolchain.wheels import wheel_file

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
GPU = "sm_90"
TIMED_TIERS = ("sm_90", "sm_80")
TIERS = (*TIMED_TIERS, "sm_75")
HELD = 8
HEADERS = ['#include "kernels.cuh"', "#include <ptx_intrinsics.cuh>"]
CUTLASS_TYPES = {
    "f32": "float",
    "f16": "cutlass::half_t",
    "bf16": "cutlass::bfloat16_t",
    "s8": "int8_t",
    "u8": "uint8_t",
    **{f"s{bits}": f"cutlass::int{bits}b_t" for bits in (2, 4)},
    **{f"u{bits}": f"cutlass::uint{bits}b_t" for bits in (2, 4)},
    **{name: f"cutlass::float_{name}_t" for name in ("e2m1", "e4m3", "e5m2")},
}

Part = dict[str, Any]


class Builder:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch
        project = Project(ROOT, read_only=True)
        catalog = project.catalog
        self.graph = GateGraph(catalog.platform)
        self.newest_ptx = max(catalog.platform.versions_for(GPU))
        self.conversions = {r: c for r in catalog.intrinsics if (c := word_conversion_of(r))}
        source = Source(
            catalog, [*self.conversions, catalog.by_id["fma_rn_f16x2"]], project.evidence
        )
        plan_update(scratch / "out", "out", emit(source, ["cuda"])).apply()

    def compile(self, name: str, lines: Sequence[str], tier: str, *flags: str) -> str:
        """Code for an older tier is that tier's PTX, assembled for the GPU as its driver would."""
        source, ptx = self.scratch / f"{name}.cu", self.scratch / f"{name}.ptx"
        source.write_text("\n".join(lines))
        flags += (f"-arch={tier}", f"-I{HERE}", f"-I{self.scratch}/out/cuda/include")
        nvcc = wheel_file("nvidia-cuda-nvcc", "bin/nvcc")
        subprocess.run([nvcc, *flags, f"-DHELD={HELD}", "-ptx", source, "-o", ptx], check=True)
        assembly = Ptxas().assemble(ptx.read_text(), GPU)
        assert assembly.cubin, assembly.log
        (self.folder / f"{name}.cubin").write_bytes(assembly.cubin)
        return f"{name}.cubin"

    def speed(self) -> Part:
        tiers = {}
        converters = Path(os.environ["CUTLASS"], "cutlass/numeric_conversion.h").read_text()
        for tier in TIMED_TIERS:
            lines = [*HEADERS, "#include <cutlass/numeric_conversion.h>"]
            lines.append(timed_kernel("full_rate", 1, 1))
            cases = {}
            for record, c in self.conversions.items():
                if c.source.lane_bits > 8 and (c.random_bits or not c.satfinite):
                    continue
                sides = {"ours": by_wrapper(record, c.sources, "threadIdx.x")}
                if peer := peer_of(c, tier, converters):
                    sides["cutlass"] = by_cutlass(c)
                for side, body in sides.items():
                    name = f"{side}_{record.id}"
                    lines += [function(name, body), timed_kernel(name, c.sources, c.registers)]
                cases[record.id] = peer
            flags = f"-I{os.environ['CUTLASS']}", "--expt-relaxed-constexpr", "-DNDEBUG", "-w"
            cubin = self.compile(f"speed_{tier}", lines, tier, *flags)
            loops = {name: len(loop) for name, loop in loops_in(self.folder / cubin).items()}
            tiers[tier] = {"cubin": cubin, "cases": cases, "loops": loops}
        return {"tiers": tiers, "held": HELD}

    def sweep(self) -> Part:
        """Each route once, as code for the newest tier that takes it."""
        tiers, seen, tables = {}, set(), {}
        for tier in TIERS:
            lines, names = [*HEADERS], []
            for record, conversion in self.conversions.items():
                route = route_for(self.graph, record, tier, self.newest_ptx)
                if route and (record, route.name) not in seen:
                    seen.add((record, route.name))
                    lines += sweep_kernel(record, conversion)
                    names.append(record.id)
            tiers[tier] = {"cubin": self.compile(f"sweep_{tier}", lines, tier), "names": names}
        for record, conversion in self.conversions.items():
            tables[record.id] = lane_table(record, conversion)
            tables[f"{record.id}_magnitudes"] = magnitudes(conversion)
        np.savez_compressed(self.folder / "tables.npz", **tables)
        return tiers

    def example(self) -> Part:
        lines = [(ROOT / "examples/int4_matvec/matvec.cu").read_text()]
        return {tier: self.compile(f"example_{tier}", lines, tier) for tier in TIMED_TIERS}


def peer_of(c: WordConversion, tier: str, converters: str) -> str:
    """What CUTLASS, whose header is `converters`, has for this work on this tier, if anything."""
    if c.interleaved or c.scale or c.zero_point:
        return ""
    # Older releases, such as 4.2, unpack FP4 lane by lane before Blackwell.
    if "exponent" not in parameters(c.source) or f"_{c.source.element}_to_half" in converters:
        return "tuned"
    is_fp4 = "e2m1" in (c.source.element, c.result.element)
    return "native" if tier == GPU and not is_fp4 else "generic"


def function(name: str, body: str) -> str:
    return f"__device__ __forceinline__ void {name}(const uint32_t* in, uint32_t* out) {{ {body} }}"


def by_wrapper(record: Intrinsic, sources: int, last: str) -> str:
    casts = {"f32": "__uint_as_float", "u8": "uint8_t"}
    arguments = [
        f"{casts.get(value.type.carrier, '')}({f'in[{i}]' if i < sources else last})"
        for i, value in enumerate(record.signature.arguments)
    ]
    return f"store(out, ptx_intrinsics::portable::{record.id}({', '.join(arguments)}));"


def by_cutlass(c: WordConversion) -> str:
    types = f"{CUTLASS_TYPES[c.result.element]}, {CUTLASS_TYPES[c.source.element]}, {c.lanes}"
    return (
        f"using Converter = cutlass::NumericArrayConverter<{types}>; Converter::source_type source;"
        " memcpy(&source, in, sizeof source); store(out, Converter::convert(source));"
    )


def timed_kernel(name: str, inputs: int, outputs: int) -> str:
    call = f"arithmetic<{inputs}, {outputs}, {name}>(words, rounds);"
    return f'extern "C" __global__ void time_{name}(uint32_t* words, int rounds) {{ {call} }}'


def sweep_kernel(record: Intrinsic, c: WordConversion) -> list[str]:
    last = "random_bits" if c.random_bits else "table_row" if c.scale or c.zero_point else "none"
    by_header = c.source.lane_bits > c.result.lane_bits and not c.satfinite
    mantissas = [parameters(type_).get("mantissa", 0) for type_ in (c.source, c.result)]
    shape = [c.lanes, c.source.lane_bits, c.result.lane_bits, *mantissas, +c.interleaved, last]
    head = f"{record.id}(const uint16_t* table, const double* magnitudes, Tally* tally)"
    arguments = f"{{{', '.join(map(str, shape))}, {+by_header}}}, table, magnitudes, tally"
    return [
        function(f"ours_{record.id}", by_wrapper(record, c.sources, f"in[{c.sources}]")),
        f'extern "C" __global__ void {head} {{ sweep<ours_{record.id}>({arguments}); }}',
    ]


def lane_table(record: Intrinsic, c: WordConversion) -> NDArray[np.uint16]:
    """The model's first lane, for each of its codes. kernels.cuh says how it is read."""
    index_bits = min(c.source.lane_bits, 16)
    codes = np.arange(1 << index_bits, dtype=np.uint32) << c.source.lane_bits - index_bits
    arguments: list[Any] = [codes] + [0] * (len(record.signature.arguments) - 1)
    if c.scale or c.zero_point:
        arguments[-1] = np.arange(256)[:, None]
    first = evaluate(record, arguments).reshape(-1, c.registers)[:, 0]
    return (first & (1 << c.result.lane_bits) - 1).astype(np.uint16)


def magnitudes(c: WordConversion) -> NDArray[np.float64]:
    """By code, and NaN past the largest finite one."""
    count = int(parameters(c.result)["max_code"]) + 1 if c.random_bits else 1
    return np.append(lane_values(np.arange(count), c.result)[:, 0], [np.nan] * 8)


def loops_in(cubin: Path) -> dict[str, list[str]]:
    """For each kernel, the machine instructions of its last loop."""
    nvdisasm = wheel_file("nvidia-cuda-nvdisasm", "bin/nvdisasm")
    listing = subprocess.run([nvdisasm, "-c", cubin], capture_output=True, text=True, check=True)
    loops = {}
    for name, code in re.findall(
        r"^\.text\.(\w+):(.*?)\.L_x_\d+:\s*(?://|\Z)", listing.stdout, re.M | re.S
    ):
        labels: dict[str, int] = {}
        opcodes: list[str] = []
        for line in code.splitlines():
            if label := re.match(r"(\.L\w+):", line):
                labels[label[1]] = len(opcodes)
            elif found := re.match(r"\s*/\*\w+\*/\s+(@\S+ )?([\w.]+)(?: `\((\S+)\))?", line):
                opcodes.append(found[2])
                if found[1] and found[3] in labels:
                    loops[name] = opcodes[labels[found[3]] :]
    return loops


def main(folder: str, *parts: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        builder = Builder(Path(folder), Path(scratch))
        builders = {"example": builder.example, "sweep": builder.sweep, "speed": builder.speed}
        plan = {name: builders[name]() for name in parts or builders}
    Path(folder, "plan.json").write_text(json.dumps(plan))
    shutil.copy(HERE / "run.py", folder)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {"speed", "sweep", "example"}:
        sys.exit(__doc__)
    main(*sys.argv[1:])
