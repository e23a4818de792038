"""Picks an intrinsic's route for a target, or says why there is none and what would help."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from catalog_gen.gates.clauses import intersection
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.installed import cubin_note, driver_for
from catalog_gen.gates.targets import former_name, needing_suffix, suffix_note, version_lacks
from catalog_gen.model import Driver, Gate, Intrinsic, PtxVersion, Route, Toolkit


@dataclass(frozen=True, slots=True)
class Request:
    """`ptx`, `llvm`, `cuda` and `driver` are what the user's tools have; None sets no limit."""

    target: str
    ptx: PtxVersion | None = None
    llvm: int | None = None
    portable: bool = False
    cuda: Toolkit | None = None
    driver: Driver | None = None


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
    floor: PtxVersion | None = None
    """The PTX version that the fix asks for, where the target is not at fault."""


def resolve(graph: GateGraph, record: Intrinsic, request: Request) -> Choice | Refusal:
    if choice := _choose(graph, record, request, request.portable):
        return choice
    target = request.target
    passing = _passing(graph, record, target, request.portable)
    route, floor = min(passing, key=lambda pair: pair[1], default=(record.native, None))
    needs = graph.requirement(route.gate)
    chain = [f"{record.id} -> route {route.name} -> gate {route.gate.name}: {needs}"]
    if floor is None:
        rule, reason = "unsupported-target", f"{record.id} is not available on {target}"
        why, fix = _wrong_target(graph, record, target)
        chain += filter(None, [why, suffix_note(needing_suffix(record.gate.floors))])
    else:
        tools = graph.tools(floor, target)
        chain += [f"{target} -> PTX {floor}", f"PTX {floor} -> {graph.tools(floor)}"]
        if tools != graph.tools(floor):
            chain.append(f"{target} -> LLVM {tools.llvm_at_least}")
        lacks = list(tools_lacking(graph, floor, request))
        rule, reason = lacks[0].rule, f"{record.id} {lacks[0].reason}"
        fix = f"use {' and '.join(lack.fix for lack in lacks)}"
        if other := _same_chip(graph, record, request):
            fix += f"; or compile for {other}, which your tools have for the same GPU"
        if request.driver and request.driver.ptx < floor:
            chain.append(cubin_note(graph.platform, tools.cuda))
    reason += "".join(_qualifiers_at_fault(graph, record, request))
    if not request.portable and (fallback := _choose(graph, record, request, portable=True)):
        fix += f"; or pass --portable for the bit-exact fallback {fallback.route.name}"
    elif note := _without_fallback(graph, record, request):
        chain.append(note)
    return Refusal(rule, reason, tuple(chain), fix, floor)


def route_for(graph: GateGraph, record: Intrinsic, target: str, ptx: PtxVersion) -> Route | None:
    """The route that a portable wrapper takes, if any."""
    choice = _choose(graph, record, Request(target, ptx), portable=True)
    return choice.route if choice else None


def _same_chip(graph: GateGraph, record: Intrinsic, request: Request) -> str | None:
    """Where only the target is too new: its plain target, or its name in an older toolkit."""
    had = request.cuda.ptx if request.cuda else request.ptx
    names = [request.target.rstrip("af"), had and former_name(graph.platform, request.target, had)]
    known = (name for name in names if name and name in graph.platform.targets)
    requests = (replace(request, target=name) for name in known)
    return next((r.target for r in requests if _choose(graph, record, r, r.portable)), None)


def _without_fallback(graph: GateGraph, record: Intrinsic, request: Request) -> str:
    """What to use where `portable` does not help."""
    if record.base and record.base.fallbacks and _choose(graph, record.base, request, True):
        words = "".join(f".{word}" for word in record.chosen.values())
        return f"a qualified call has no fallback; without {words}, {record.base.id} has one"
    if record.no_route and request.portable:
        return f"no fallback gives the same bits. {record.no_route}"
    return ""


def _qualifiers_at_fault(graph: GateGraph, record: Intrinsic, request: Request) -> Iterator[str]:
    failing: dict[str, list[Gate]] = {}
    for when, gate in record.base.qualifiers.needs if record.base else ():
        floor = gate.floors.get(request.target)
        if when.matches(record.chosen) and not (floor and _has_tools(graph, floor, request)):
            words = (f".{record.chosen[name]}" for name, _ in when.terms if name in record.chosen)
            failing.setdefault(" with ".join(words) or str(when), []).append(gate)
    for cause, gates in failing.items():
        yield f"; {cause} needs {graph.requirement(intersection(graph.platform, *gates))}"


class Lack(NamedTuple):
    rule: str
    reason: str
    fix: str


def tools_lacking(graph: GateGraph, floor: PtxVersion, request: Request) -> Iterator[Lack]:
    """Each of the user's tools that is too old for this PTX version, or too new for the target."""
    platform, last = graph.platform, graph.platform.targets[request.target].last_ptx
    stated = [(request.ptx, f"PTX {request.ptx}")] if request.ptx else []
    stated += [(request.cuda.ptx, f"CUDA {request.cuda.name}")] if request.cuda else []
    for ptx, tool in stated if last else ():
        if last and ptx > last and (gone := version_lacks(platform, request.target, ptx, tool)):
            yield Lack(
                gone.rule, f"cannot be compiled, as {gone.message}", gone.help.removeprefix("use ")
            )
    tools, needs = graph.tools(floor, request.target), f"needs PTX {floor} on {request.target}"
    if request.ptx and request.ptx < floor:
        fix = f"PTX {floor} or newer (CUDA {tools.cuda})"
        yield Lack("ptx-too-old", f"{needs}, not {request.ptx}", fix)
    if (cuda := request.cuda) and cuda.ptx < floor:
        reason = f"{needs}, and CUDA {cuda.name} stops at PTX {cuda.ptx}"
        yield Lack("cuda-too-old", reason, f"CUDA {tools.cuda} or newer")
    if (driver := request.driver) and driver.ptx < floor:
        reason = f"{needs}, and driver {driver.branch} compiles PTX up to {driver.ptx}"
        yield Lack("driver-too-old", reason, driver_for(graph.platform, floor))
    if request.llvm and request.llvm < (llvm := tools.llvm_at_least):
        target_is_newer = tools != graph.tools(floor)
        cause = f"on {request.target} needs" if target_is_newer else f"needs PTX {floor}, hence"
        reason = f"{cause} LLVM {llvm} or newer, not {request.llvm}"
        yield Lack("llvm-too-old", reason, f"LLVM {llvm} or newer")


def _has_tools(graph: GateGraph, floor: PtxVersion, request: Request) -> bool:
    return not any(tools_lacking(graph, floor, request))


def _passing(
    graph: GateGraph, record: Intrinsic, target: str, portable: bool
) -> list[tuple[Route, PtxVersion]]:
    routes = graph.routes(record, portable=portable)
    return [(route, floor) for route in routes if (floor := route.gate.floors.get(target))]


def _choose(graph: GateGraph, record: Intrinsic, request: Request, portable: bool) -> Choice | None:
    for route, floor in _passing(graph, record, request.target, portable):
        if _has_tools(graph, floor, request):
            return Choice(route, floor)
    return None


def _wrong_target(graph: GateGraph, record: Intrinsic, target: str) -> tuple[str, str]:
    """Why the target fails the native gate, and the nearest targets that pass."""
    floors = graph.gate(record).floors
    targets = graph.platform.targets
    same_chip = {
        name: ptx for name, ptx in floors.items() if targets[name].sm == targets[target].sm
    }
    if record.is_composite:
        return "it is a composite, which no instruction does", "call it under `portable`"
    if record.gate.defect:
        return "no target passes that gate", "do without the native instruction"
    if (rename := graph.platform.renamed.get(target)) and (ptx := floors.get(rename.to)):
        fix = f"compile for {rename.to}, from PTX {ptx} ({graph.tools(ptx, rename.to)})"
        if not same_chip:
            return f"it came after {target} was renamed {rename.to}, in {rename.since}", fix
    if not same_chip:
        return f"{target} matches no clause", f"compile for one of {', '.join(floors)}"
    kind = "a family target" if targets[target].suffix == "f" else "a plain target"
    lacking = "single-chip" if targets[target].suffix == "f" else "family or single-chip"
    family = f" -> family {name}, but it" if (name := targets[target].family) else ""
    offers = (
        f"for {' or '.join(names)}, from PTX {tools.ptx} ({tools})"
        for tools, names in graph.targets_by_tools(same_chip).items()
    )
    why = f"{target}{family} is {kind}, which has no {lacking} features"
    return why, f"compile {'; or '.join(offers)}"
