"""Picks an intrinsic's route for a target, or says why there is none and what would help."""

from dataclasses import dataclass

from catalog_gen.gates.graph import GateGraph
from catalog_gen.model import Intrinsic, PtxVersion, Route


@dataclass(frozen=True, slots=True)
class Request:
    """`ptx` and `llvm` are what the user's tools have; None sets no limit."""

    target: str
    ptx: PtxVersion | None = None
    llvm: int | None = None
    portable: bool = False


@dataclass(frozen=True, slots=True)
class Choice:
    route: Route
    ptx: PtxVersion


@dataclass(frozen=True, slots=True)
class Refusal:
    rule: str
    reason: str
    chain: tuple[str, ...]
    fix: str


def resolve(graph: GateGraph, record: Intrinsic, request: Request) -> Choice | Refusal:
    if choice := _choose(graph, record, request, request.portable):
        return choice
    target = request.target
    reachable = _reachable(graph, record, target, request.portable)
    route, floor = min(reachable, key=lambda pair: pair[1], default=(record.native, None))
    chain = [f"{record.id} -> route {route.name} -> gate {route.gate.name}: {route.gate}"]
    if floor is None:
        rule, reason = "unsupported-target", f"{record.id} is not available on {target}"
        why, fix = _wrong_target(graph, record, target)
        chain.append(why)
    else:
        chain += [f"{target} -> PTX {floor}", f"PTX {floor} -> {tools_for(graph, floor)}"]
        fixes = []
        if too_old_ptx := request.ptx is not None and request.ptx < floor:
            fixes.append(f"PTX {floor} or newer (CUDA {graph.cuda(floor)})")
        llvm = graph.llvm_at_least(floor)
        if request.llvm is not None and request.llvm < llvm:
            fixes.append(f"LLVM {llvm} or newer")
        if too_old_ptx:
            rule = "ptx-too-old"
            reason = f"{record.id} needs PTX {floor} on {target}, not {request.ptx}"
        else:
            rule = "llvm-too-old"
            reason = (
                f"{record.id} needs PTX {floor}, hence LLVM {llvm} or newer, not {request.llvm}"
            )
        fix = f"use {' and '.join(fixes)}"
    if not request.portable and (fallback := _choose(graph, record, request, portable=True)):
        fix += f"; or pass --portable for the bit-exact fallback {fallback.route.name}"
    return Refusal(rule, reason, tuple(chain), fix)


def tools_for(graph: GateGraph, ptx: PtxVersion) -> str:
    llvm = graph.llvm(ptx)
    known = (
        f"LLVM {llvm}" if llvm else f"LLVM floor not known (at least {graph.llvm_at_least(ptx)})"
    )
    return f"CUDA {graph.cuda(ptx)}, {known}"


def _reachable(
    graph: GateGraph, record: Intrinsic, target: str, portable: bool
) -> list[tuple[Route, PtxVersion]]:
    routes = [route for route in graph.routes(record) if portable or route.is_native]
    floors = ((route, graph.floors(record, route).get(target)) for route in routes)
    return [(route, floor) for route, floor in floors if floor is not None]


def _choose(graph: GateGraph, record: Intrinsic, request: Request, portable: bool) -> Choice | None:
    for route, floor in _reachable(graph, record, request.target, portable):
        ptx_suffices = request.ptx is None or floor <= request.ptx
        if ptx_suffices and (request.llvm is None or graph.llvm_at_least(floor) <= request.llvm):
            return Choice(route, floor)
    return None


def _wrong_target(graph: GateGraph, record: Intrinsic, target: str) -> tuple[str, str]:
    """Why the target fails the native gate, and the nearest targets that pass."""
    floors = graph.floors(record, record.native)
    targets = graph.platform.targets
    same_chip = [name for name in floors if targets[name].sm == targets[target].sm]
    if record.gate.defect:
        return "no target passes that gate", "do without the native instruction"
    if not same_chip:
        return f"{target} matches no clause", f"compile for one of {', '.join(floors)}"
    kind = "a family target" if targets[target].suffix == "f" else "a plain target"
    lacking = "single-chip" if targets[target].suffix == "f" else "family or single-chip"
    family = f" -> family {name}, but it" if (name := graph.family(target)) else ""
    floor = min(floors[name] for name in same_chip)
    return (
        f"{target}{family} is {kind}, which has no {lacking} features",
        f"compile for {' or '.join(same_chip)}, from PTX {floor} ({tools_for(graph, floor)})",
    )
