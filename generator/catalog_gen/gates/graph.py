"""The gate graph, from which every answer about availability is read.

    intrinsic -> route -> gate -> PTX version -> LLVM major, CUDA release
    route -> the intrinsics that it uses        target -> family, first PTX version

An edge from a gate to a PTX version carries the targets whose floor that version is.
"""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from catalog_gen.model import Catalog, Gate, Intrinsic, PtxVersion, Route


class Node(NamedTuple):
    kind: str
    name: str


def route_node(record: Intrinsic, route: Route) -> Node:
    return Node("route", f"{record.id}@{route.name}")


class GateGraph:
    """The graph of the platform, of `records` and of whatever their fallbacks use."""

    def __init__(self, catalog: Catalog, records: Iterable[Intrinsic]) -> None:
        self.platform = catalog.platform
        self.graph: nx.DiGraph[Node] = nx.DiGraph()
        self._add_platform()
        pending = list(records)
        added = set()
        while pending:
            record = pending.pop()
            if record.id not in added:
                added.add(record.id)
                self._add_intrinsic(record)
                pending += [catalog.by_id[used] for route in record.routes for used in route.uses]

    def routes(self, record: Intrinsic) -> list[Route]:
        nodes = self.graph.successors(Node("intrinsic", record.id))
        return [self.graph.nodes[node]["route"] for node in nodes]

    def floors(self, record: Intrinsic, route: Route) -> dict[str, PtxVersion]:
        """Each target that passes the route's gate, with its lowest PTX version."""
        (gate,) = self._next(route_node(record, route), "gate")
        floors = {
            target: PtxVersion.parse(version.name)
            for version, edge in self.graph[gate].items()
            for target in edge["targets"]
        }
        return {target: floors[target] for target in self.platform.targets if target in floors}

    def first_ptx(self, target: str) -> PtxVersion:
        (version,) = self._next(Node("target", target), "ptx")
        return PtxVersion.parse(version.name)

    def family(self, target: str) -> str | None:
        return next((node.name for node in self._next(Node("target", target), "family")), None)

    def cuda(self, ptx: PtxVersion) -> str:
        (release,) = self._next(Node("ptx", str(ptx)), "cuda")
        return release.name

    def llvm(self, ptx: PtxVersion) -> int | None:
        """The first LLVM major with this PTX version, or None where that is not known."""
        return next((int(node.name) for node in self._next(Node("ptx", str(ptx)), "llvm")), None)

    def llvm_at_least(self, ptx: PtxVersion) -> int:
        """A bound that holds even where the floor is unknown: what the older versions need."""
        return max(self.llvm(version) or 0 for version in self.platform.releases if version <= ptx)

    def _next(self, node: Node, kind: str) -> list[Node]:
        return [successor for successor in self.graph.successors(node) if successor.kind == kind]

    def _add_platform(self) -> None:
        for version, release in self.platform.releases.items():
            self.graph.add_edge(Node("ptx", str(version)), Node("cuda", release.cuda))
            if release.llvm is not None:
                self.graph.add_edge(Node("ptx", str(version)), Node("llvm", str(release.llvm)))
        for target in self.platform.targets.values():
            self.graph.add_edge(Node("target", target.name), Node("ptx", str(target.first_ptx)))
            if target.family:
                self.graph.add_edge(Node("target", target.name), Node("family", target.family))

    def _add_intrinsic(self, record: Intrinsic) -> None:
        for route in record.routes:
            node = route_node(record, route)
            self.graph.add_node(node, route=route)
            self.graph.add_edge(Node("intrinsic", record.id), node)
            self.graph.add_edge(node, self._gate_node(route.gate))
            self.graph.add_edges_from((node, Node("intrinsic", used)) for used in route.uses)

    def _gate_node(self, gate: Gate) -> Node:
        node = Node("gate", gate.name)
        if node not in self.graph:
            self.graph.add_node(node, gate=gate)
            for floor in sorted(set(gate.floors.values())):
                targets = [target for target, version in gate.floors.items() if version == floor]
                self.graph.add_edge(node, Node("ptx", str(floor)), targets=targets)
        return node
