"""Prints where a route is available, as `explain` and `resolve` both do."""

from collections.abc import Mapping

from catalog_gen.cli.output import show_table
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.resolve import tools_for
from catalog_gen.model import PtxVersion


def show_floors(graph: GateGraph, floors: Mapping[str, PtxVersion], indent: str) -> None:
    rows = [
        (
            f"PTX {version}",
            tools_for(graph, version),
            " ".join(target for target, floor in floors.items() if floor == version),
        )
        for version in sorted(set(floors.values()))
    ]
    show_table(rows, indent)
