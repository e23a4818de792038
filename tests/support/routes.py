"""Asks the gate graph of a catalog what a portable wrapper does."""

from functools import cache

from catalog_gen.gates import resolve
from catalog_gen.gates.graph import GateGraph

_graph = cache(GateGraph)


def route_for(catalog, record, target, ptx):
    return resolve.route_for(_graph(catalog.platform), record, target, ptx)


def portable_floors(catalog, record):
    return _graph(catalog.platform).gate(record, portable=True).floors
