"""What wrappers can do about the known faults of ptxas."""

from collections.abc import Sequence
from functools import cache

from catalog_gen.gates.spellings import spelling_gate
from catalog_gen.model import Intrinsic, Platform, PtxVersion, Route
from catalog_gen.model.faults import Fault
from catalog_gen.model.hardware import release_order


@cache
def faults_of(record: Intrinsic, platform: Platform) -> Sequence[Fault]:
    """A flat spelling may be too new for the releases that have its intrinsic's fault."""
    if not (faults := platform.faults_of(record.bare_opcode)) or not record.gate.floors:
        return ()
    first = release_order(platform.releases[min(record.gate.floors.values())].cuda)
    return [fault for fault in faults if not fault.last or first <= release_order(fault.last)]


def faulty_versions(fault: Fault, platform: Platform) -> list[PtxVersion]:
    """The PTX versions that came with the releases that have the fault, oldest first."""
    return [ptx for ptx, release in platform.releases.items() if fault.is_in(release.cuda)]


def detour(record: Intrinsic, fault: Fault, platform: Platform) -> Route | None:
    """A fallback that can stand in for every call that the faulty releases allow."""
    if not fault.takes_fallback:
        return None
    had = faulty_versions(fault, platform)
    for chosen in record.qualifiers.legal[1:]:
        floors = spelling_gate(record, chosen, platform).floors.values()
        if any(floor <= ptx for floor in floors for ptx in had[-1:]):
            return None
    pairs = record.gate.floors.items()
    return next((r for r in record.fallbacks if all(r.gate.allows(*p) for p in pairs)), None)


def warns(record: Intrinsic, fault: Fault, platform: Platform) -> bool:
    """A catalog may lack the fallback that would avoid the fault."""
    is_named = fault.warned and fault.warned.search(record.bare_opcode)
    return bool(is_named or (fault.takes_fallback and not detour(record, fault, platform)))


def fault_notes(record: Intrinsic, platform: Platform) -> tuple[str, ...]:
    """For a wrapper's documentation."""
    return tuple(f"Known fault: {fault}; {fault.advice}." for fault in faults_of(record, platform))
