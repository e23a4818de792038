"""Lays probes out as PTX modules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from catalog_gen.evidence.ptxas.probes import Probe, operand_sets
from catalog_gen.model import PtxVersion, Registers
from catalog_gen.toolchain.ptxas import module_header

_REGISTER_TYPES = {"h": "b16", "r": "b32", "l": "b64", "f": "f32", "d": "f64"}
_VECTOR_LENGTHS = {"h": (4, 2, 1), "r": (4, 2, 1), "l": (2, 1), "f": (4, 2, 1), "d": (2, 1)}
# Each kernel has a fixed cost, but the time to compile one grows faster than its length.
_PROBES_PER_KERNEL = 32
_OPERANDS_PER_KERNEL = 256


@dataclass(frozen=True, slots=True)
class Module:
    text: str
    probes_by_line: dict[int, Probe]


def checking_module(probes: Sequence[Probe], target: str, ptx: PtxVersion) -> Module:
    """The probes in a function that nothing calls: ptxas checks each line and compiles none."""
    lines = [*module_header(target, ptx), f".func probes() {{ {_registers(probes)}"]
    by_line = dict(enumerate(probes, start=len(lines) + 1))
    lines += [probe.text for probe in probes]
    lines += ["ret; }", ".visible .entry empty() { ret; }", ""]
    return Module("\n".join(lines), by_line)


def live_module(probes: Sequence[Probe], target: str, ptx: PtxVersion) -> Module:
    """The probes in kernels, with arguments loaded and results stored, so that all are compiled."""
    groups: dict[object, list[Probe]] = {}
    for probe in probes:
        # Nothing after an instruction that never returns would be compiled.
        group = probe if probe.record.effects.never_returns else probe.kernel_group
        groups.setdefault(group, []).append(probe)
    lines = module_header(target, ptx)
    by_line = {}
    for kernel in (kernel for members in groups.values() for kernel in _kernels(members)):
        lines.append(
            f".visible .entry probes_{len(lines)}(.param .u64 data) {{ {_registers(kernel)} "
            ".reg .b64 %data; ld.param.u64 %data, [data];"
        )
        previous = None
        for probe in kernel:
            loads, stores = _traffic(probe.record.signature.registers)
            # The spellings of one intrinsic share their arguments.
            loads, previous = loads * (probe.record is not previous), probe.record
            lines.append(f"{loads} {probe.statements[-1]} {stores}")
            by_line[len(lines)] = probe
        lines.append("ret; }")
    return Module("\n".join([*lines, ""]), by_line)


def _kernels(probes: Sequence[Probe]) -> Iterator[Sequence[Probe]]:
    start, operands = 0, 0
    for end, probe in enumerate(probes, start=1):
        operands += len(probe.record.signature.slots)
        if operands >= _OPERANDS_PER_KERNEL or end in (start + _PROBES_PER_KERNEL, len(probes)):
            yield probes[start:end]
            start, operands = end, 0


def _registers(probes: Sequence[Probe]) -> str:
    count = max(len(record.signature.slots) for record in {probe.record for probe in probes}) + 1
    return " ".join(f".reg .{type_} %{name}<{count}>;" for name, type_ in _REGISTER_TYPES.items())


@cache
def _traffic(registers: Registers) -> tuple[str, str]:
    """Loads and stores. Compiling them costs more than most probes do, so they move vectors."""
    loads, stores, offset = [], [], 0
    operands = zip(registers.slots, operand_sets(registers)[0], strict=True)
    for (is_output, kind), run in groupby(operands, lambda p: (p[0].is_output, p[0].constraint)):
        names = [name for _, name in run if kind in _REGISTER_TYPES]
        while names:
            length = next(each for each in _VECTOR_LENGTHS[kind] if each <= len(names))
            type_, operand = _REGISTER_TYPES[kind], ", ".join(names[:length])
            if length > 1:
                type_, operand = f"v{length}.{type_}", f"{{{operand}}}"
            if is_output:
                stores.append(f"st.volatile.global.{type_} [%data+{offset}], {operand};")
            else:
                loads.append(f"ld.volatile.global.{type_} {operand}, [%data+{offset}];")
            names, offset = names[length:], offset + 16
    return " ".join(loads), " ".join(stores)
