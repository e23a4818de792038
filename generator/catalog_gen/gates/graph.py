"""The gate graph: the one judge of what is available where, and with which tools.

    intrinsic -> route -> gate -> PTX version -> LLVM major, CUDA release
    route -> the intrinsics that it uses        target -> family, first PTX version, LLVM major

Its edges are the references between admitted records, so there is nothing to build. Only
`picture` copies them into networkx, which takes longer to import than a question does to answer.
"""

from functools import cache
from typing import NamedTuple

from catalog_gen.gates.clauses import Floors, gate_with_floors, matches, targets_by_floor
from catalog_gen.model import Gate, Intrinsic, Platform, PtxVersion, Route


class Tools(NamedTuple):
    """The oldest tools that can compile a PTX version, for some target."""

    ptx: PtxVersion
    cuda: str
    llvm_at_least: int
    llvm_is_known: bool

    @property
    def llvm(self) -> int | None:
        return self.llvm_at_least if self.llvm_is_known else None

    def __str__(self) -> str:
        llvm = self.llvm or f"floor not known (at least {self.llvm_at_least})"
        return f"CUDA {self.cuda}, LLVM {llvm}"


class Condition(NamedTuple):
    """A PTX floor, with either a minimum SM or else the SMs and suffixes that a target may have."""

    ptx: PtxVersion
    min_sm: int | None = None
    sms: tuple[int, ...] = ()
    suffixes: tuple[str, ...] = ()


class GateGraph:
    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self._fitted = cache(lambda floors: gate_with_floors(dict(floors), platform))
        self._union = cache(self._fit_union)

    def routes(self, record: Intrinsic, *, portable: bool = False) -> tuple[Route, ...]:
        """In order of preference."""
        return record.routes if portable else (record.native,)

    def gate(self, record: Intrinsic, *, portable: bool = False) -> Gate:
        """Where the native instruction passes, or with `portable` where some route does."""
        if portable and record.fallbacks:
            return self._union(tuple(route.gate for route in record.routes))
        return record.gate

    def gate_with(self, floors: Floors) -> Gate:
        return self._fitted(tuple(floors.items()))

    def requirement(self, gate: Gate, *, cuda: bool = False) -> str:
        """What a gate needs, in words. Each target that it names has its own true floor."""
        if not cuda or not gate.needs:
            return str(gate)
        return ", or ".join(
            f"PTX {need.ptx} (CUDA {self.tools(need.ptx).cuda}) on {need.where}"
            for need in gate.needs
        )

    def passes_everywhere(self, gate: Gate) -> bool:
        """Whether every target passes with any PTX version that may name it, as later ones will."""
        targets = self.platform.targets.values()
        is_open = any(clause.min_sm for clause in gate.clauses)
        return is_open and all(gate.floors.get(each.name) == each.first_ptx for each in targets)

    def targets_by_floor(self, gate: Gate) -> dict[PtxVersion, list[str]]:
        return targets_by_floor(gate.floors)

    def tools(self, ptx: PtxVersion, target: str | None = None) -> Tools:
        """Name the target where there is one: LLVM learnt some later than their PTX version."""
        releases = self.platform.releases
        bounds = [release.llvm for version, release in releases.items() if version <= ptx]
        bounds.append(self.platform.targets[target].llvm if target else None)
        at_least = max(bound or 0 for bound in bounds)
        return Tools(ptx, releases[ptx].cuda, at_least, releases[ptx].llvm is not None)

    def targets_by_tools(self, floors: Floors) -> dict[Tools, list[str]]:
        """The oldest tools first."""
        groups: dict[Tools, list[str]] = {}
        for target, floor in floors.items():
            groups.setdefault(self.tools(floor, target), []).append(target)
        return dict(sorted(groups.items()))

    def newest_ptx_by_cuda(self) -> dict[str, PtxVersion]:
        return {release.cuda: ptx for ptx, release in self.platform.releases.items()}

    def conditions(self, gate: Gate) -> list[Condition]:
        """The gate as tests that a preprocessor can make. A build passes if any one holds."""
        targets = self.platform.targets
        found = []
        for clause in gate.clauses:
            if clause.min_sm is not None:
                found.append(Condition(clause.ptx, clause.min_sm))
                continue
            groups: dict[tuple[str, ...], set[int]] = {}
            for target in targets.values():
                if matches(clause, target, targets) and target.name in gate.floors:
                    suffixes = ("f", "a") if clause.families else (target.suffix,)
                    groups.setdefault(suffixes, set()).add(target.sm)
            found += [Condition(clause.ptx, None, (*sorted(sms),), s) for s, sms in groups.items()]
        return found

    def suffix_only_sms(self, gate: Gate) -> list[int]:
        """The chips that pass as an `a` or `f` target, but not as a plain one."""
        passing = [self.platform.targets[name] for name in gate.floors]
        return sorted({t.sm for t in passing} - {t.sm for t in passing if not t.suffix})

    def _fit_union(self, gates: tuple[Gate, ...]) -> Gate:
        floors = {
            target: min(found)
            for target in self.platform.targets
            if (found := [gate.floors[target] for gate in gates if target in gate.floors])
        }
        return self.gate_with(floors)
