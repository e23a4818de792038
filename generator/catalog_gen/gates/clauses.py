"""From clauses to the lowest PTX version of each target, and back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache

from catalog_gen.diagnostics import Site
from catalog_gen.model import Clause, Gate, Need, Platform, PtxVersion, Target

Floors = Mapping[str, PtxVersion]


def matches(clause: Clause, target: Target, targets: Mapping[str, Target]) -> bool:
    if clause.min_sm is not None:
        return target.sm >= clause.min_sm
    if clause.families:
        firsts = (targets[name] for name in clause.families)
        return bool(target.suffix) and any(
            target.family == first.family and target.sm >= first.sm for first in firsts
        )
    return target.name in clause.targets


def floors_of(clauses: Iterable[Clause], targets: Mapping[str, Target]) -> dict[str, PtxVersion]:
    choices = list(clauses)
    floors = {}
    for target in targets.values():
        versions = [clause.ptx for clause in choices if matches(clause, target, targets)]
        if versions and target.has(floor := max(min(versions), target.first_ptx)):
            floors[target.name] = floor
    return floors


def make_gate(
    name: str, clauses: Iterable[Clause], targets: Mapping[str, Target], site: Site | None = None
) -> Gate:
    choices = tuple(clauses)
    floors = floors_of(choices, targets)
    pinned = {target: floor for target, floor in floors.items() if not targets[target].dropped}
    spares_pinned = all(t.dropped or floors.get(t.name) == t.first_ptx for t in targets.values())
    needs = _needs(choices, floors, targets)
    return Gate(name, choices, floors, site, None, needs, pinned, spares_pinned)


@cache
def without_dropped(gate: Gate, platform: Platform) -> Gate:
    """The gate on the pinned targets alone."""
    if gate.floors == gate.pinned_floors:
        return gate
    return gate_with_floors(gate.pinned_floors, platform, only_pinned=True)


def targets_by_floor(floors: Floors) -> dict[PtxVersion, list[str]]:
    """The oldest version first."""
    versions = sorted(set(floors.values()))
    return {ptx: [name for name, floor in floors.items() if floor == ptx] for ptx in versions}


def _needs(
    clauses: Iterable[Clause], floors: Floors, targets: Mapping[str, Target]
) -> tuple[Need, ...]:
    """Any target that is named gets its own floor, which may be later than its clause's.

    "Or newer" and "family" leave later chips unnamed: a tool that knows one is new enough for it.
    """
    needs, unsaid = [], dict(floors)
    for clause in clauses:
        passing = floors_of([clause], targets)
        if passing and clause.min_sm is not None:
            first, ptx = next(iter(passing.items()))
            needs.append(Need(ptx, f"{first} or newer"))
        elif {passing[name] for name in clause.families} == {clause.ptx}:
            ptx = clause.ptx
            noun = "family" if len(clause.families) == 1 else "families"
            needs.append(Need(ptx, f"an f or a target of the {', '.join(clause.families)} {noun}"))
        else:
            continue
        for name in passing:
            if floors[name] == max(ptx, targets[name].first_ptx):
                unsaid.pop(name, None)
    needs += [Need(ptx, ", ".join(names)) for ptx, names in targets_by_floor(unsaid).items()]
    return tuple(sorted(needs))


def gate_with_floors(floors: Floors, platform: Platform, *, only_pinned: bool = False) -> Gate:
    """The named gate with exactly these floors, or else a new one named after its clauses.

    With `only_pinned`, a clause such as "or newer" does not speak of the dropped targets.
    """
    if named := _named(floors, platform):
        return named
    platform = _pinned_part(platform) if only_pinned else platform
    clauses = fit_clauses(floors, platform)
    name = "_or_".join(map(_clause_name, clauses))
    # Another gate of that name may also pass a dropped target, and tables know a gate by its name.
    name += "_pinned" * (only_pinned or name in platform.gates)
    return make_gate(name, clauses, platform.targets)


@cache
def _pinned_part(platform: Platform) -> Platform:
    return replace(platform, targets={n: platform.targets[n] for n in platform.pinned_targets})


def _named(floors: Floors, platform: Platform) -> Gate | None:
    """A gate that is named after a withheld target would seem to promise it."""
    misleading = tuple(f"{name.replace('_', '')}_" for name in platform.withheld)
    gates = (gate for gate in platform.gates.values() if gate.floors == floors)
    return next((gate for gate in gates if not gate.name.startswith(misleading)), None)


@cache
def intersection(platform: Platform, first: Gate, *others: Gate) -> Gate:
    """Where all of the gates pass."""
    floors = {
        target: max(gate.floors[target] for gate in (first, *others))
        for target in first.floors
        if all(target in gate.floors for gate in others)
    }
    return first if floors == first.floors else gate_with_floors(floors, platform)


def fit_clauses(floors: Floors, platform: Platform) -> list[Clause]:
    """Few clauses that give exactly `floors`, each of the most general kind that is true."""
    missing = dict(floors)
    chosen = []
    for propose in (_by_min_sm, _by_family, _by_target):
        while missing:
            settled = {
                clause: [
                    target
                    for target, floor in _promised(clause, platform).items()
                    if missing.get(target) == floor
                ]
                for ptx in set(missing.values())
                for clause in propose(ptx, floors, missing, platform)
            }
            best = max(settled, key=lambda c: (len(settled[c]), c.ptx), default=None)
            if best is None or not settled[best]:
                break
            chosen.append(best)
            for target in settled[best]:
                del missing[target]
    return sorted(chosen, key=lambda clause: clause.ptx)


@cache
def _promised(clause: Clause, platform: Platform) -> Floors:
    return floors_of([clause], platform.targets)


def _is_true(clause: Clause, floors: Floors, platform: Platform) -> bool:
    promised = _promised(clause, platform)
    return all(target in floors and floors[target] <= ptx for target, ptx in promised.items())


def _is_useful(clause: Clause, missing: Floors, platform: Platform) -> bool:
    return not _promised(clause, platform).items().isdisjoint(missing.items())


def _by_min_sm(ptx: PtxVersion, floors: Floors, _: Floors, platform: Platform) -> Iterator[Clause]:
    for sm in sorted({t.sm for t in platform.targets.values() if ptx <= (t.last_ptx or ptx)}):
        if _is_true(clause := Clause(ptx, min_sm=sm), floors, platform):
            yield clause
            return


def _by_family(
    ptx: PtxVersion, floors: Floors, missing: Floors, platform: Platform
) -> Iterator[Clause]:
    firsts: dict[str | None, str] = {}
    for target in platform.targets.values():
        if target.suffix == "f":
            clause = Clause(ptx, families=(target.name,))
            if _is_true(clause, floors, platform) and _is_useful(clause, missing, platform):
                firsts.setdefault(target.family, target.name)
    if firsts:
        yield Clause(ptx, families=tuple(firsts.values()))


def _by_target(ptx: PtxVersion, _: Floors, missing: Floors, platform: Platform) -> Iterator[Clause]:
    names = tuple(
        name
        for name, floor in missing.items()
        if floor == max(ptx, platform.targets[name].first_ptx)
    )
    yield Clause(ptx, targets=names)


def _clause_name(clause: Clause) -> str:
    where = [f"sm_{clause.min_sm}"] if clause.min_sm else [*clause.families, *clause.targets]
    return "sm" + "_".join(name.removeprefix("sm_") for name in where) + f"_ptx{clause.ptx.number}"
