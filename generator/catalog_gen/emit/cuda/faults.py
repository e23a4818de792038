"""The macros by which C++ wrappers know that ptxas has a fault."""

from typing import NamedTuple

from catalog_gen.emit.faults import faults_of
from catalog_gen.emit.source import Source
from catalog_gen.model import Platform
from catalog_gen.model.faults import Fault


class FaultMacros(NamedTuple):
    name: str
    condition: str
    warning: str


def cuda_number(release: str) -> int:
    major, minor = release.split(".")[:2]
    return int(major) * 100 + int(minor)


def fault_macros(source: Source, prefix: str) -> list[FaultMacros]:
    platform = source.catalog.platform
    used = {fault for record in source.records for fault in faults_of(record, platform)}
    return [_macros(fault, platform, prefix) for fault in platform.faults if fault in used]


def _macros(fault: Fault, platform: Platform, prefix: str) -> FaultMacros:
    terms = [f"{prefix}PTXAS >= {cuda_number(fault.first)}"]
    terms += [f"{prefix}PTXAS <= {cuda_number(fault.last)}"] if fault.last else []
    chips = [target.sm for name, target in platform.targets.items() if name in fault.targets]
    terms.append(f"{prefix}SM >= {min(chips)}" if chips else "0")
    if chips and max(chips) < max(target.sm for target in platform.targets.values()):
        terms.append(f"{prefix}SM <= {max(chips)}")
    warning = f"{fault}; {fault.advice}. Define {prefix}PTXAS as 0 to silence this"
    escaped = "".join(f"\\{c}" if c in '\\"?' else c for c in warning)
    return FaultMacros(fault.name.upper(), " && ".join(terms), escaped)
