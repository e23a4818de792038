"""Compares each intrinsic's targets and symbol with those in an earlier lowering table."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pydantic import BaseModel, Field

from catalog_gen.diagnostics import CatalogError, Diagnostic, Site
from catalog_gen.ledger.narrowing import Narrowing, Version
from catalog_gen.model import Catalog, Intrinsic, PtxVersion

LOWERING_TABLE = "generated/tables/lowering.json"

Floors = Mapping[str, PtxVersion]


# The table may come from any release of the tool, so keys that are not read here are ignored.
class _Gate(BaseModel):
    floors: dict[str, Version]


class _Route(BaseModel):
    name: str
    gate: str


class _Row(BaseModel):
    id: str
    abi_id: str = ""
    symbol: str = ""
    routes: list[_Route]


class _Table(BaseModel):
    schema_version: Literal[1] = Field(alias="schema")
    gates: dict[str, _Gate]
    intrinsics: list[_Row]


@dataclass(frozen=True, slots=True)
class Reach:
    native: Floors
    portable: Floors
    abi_id: str
    symbol: str


def parse_reach(text: str, name: str) -> dict[str, Reach]:
    """Each intrinsic's lowest PTX version on each target, from the text of a lowering table."""

    @cache
    def lowest(*gates: str) -> Floors:
        floors: dict[str, PtxVersion] = {}
        for gate in gates:
            for target, written in table.gates[gate].floors.items():
                floor = PtxVersion.parse(written)
                floors[target] = min(floor, floors.get(target, floor))
        return floors

    try:
        table = _Table.model_validate(json.loads(text))
        return {
            row.id: Reach(
                lowest(*(route.gate for route in row.routes if route.name == "native")),
                lowest(*(route.gate for route in row.routes)),
                row.abi_id,
                row.symbol,
            )
            for row in table.intrinsics
        }
    except (ValueError, KeyError, RecursionError):
        message = f"{name} is not a lowering table"
        remedy = "choose a base in which `catalog-gen check` passes"
        raise CatalogError(Diagnostic("table-damaged", message, remedy, Site(name))) from None


def moved_symbols(base: Mapping[str, Reach], catalog: Catalog, site: Site) -> list[Diagnostic]:
    """One prefix spells every symbol, so the first that differs stands for all."""
    for old in base.values():
        if old.symbol and (new := catalog.names.abi_symbol(old.abi_id)) != old.symbol:
            message = f"the symbol {old.symbol} would become {new}, and so would all others"
            return [Diagnostic("abi-symbol-changed", message, "restore `symbol_prefix`", site)]
    return []


def losses(
    base: Mapping[str, Reach], catalog: Catalog, narrowings: Sequence[Narrowing]
) -> Iterator[Diagnostic]:
    """One error for each form and kind of loss that has no reason."""
    groups: dict[tuple[Site, str, str, tuple[str, ...]], list[Intrinsic]] = {}
    for record in catalog.intrinsics:
        for key in _unexcused(record, base[record.id], narrowings) if record.id in base else ():
            groups.setdefault((record.site, *key), []).append(record)
    for (site, rule, change, targets), (first, *others) in groups.items():
        notes = (f"and {len(others)} more of this form",) if others else ()
        remedy = (
            "restore the gate, or say why in overlay/overlay.toml: [[narrowed]] with "
            f'intrinsics = ["{first.id}"], targets = {json.dumps(targets)} and reason = "..."'
        )
        message = f"{first.id} {change} {', '.join(targets)}"
        yield Diagnostic(rule, message, remedy, site, first.gate.site, notes)


def _unexcused(
    record: Intrinsic, base: Reach, narrowings: Sequence[Narrowing]
) -> list[tuple[str, str, tuple[str, ...]]]:
    changes: dict[tuple[str, str], list[str]] = {}
    reported = set()
    for kind, before, now in (
        ("native", base.native, record.gate.floors),
        ("portable", base.portable, record.portable_floors),
    ):
        for target, old in before.items():
            new = now.get(target)
            if (new is not None and new <= old) or target in reported:
                continue
            if not any(narrowing.excuses(record, target, new) for narrowing in narrowings):
                reported.add(target)
                lost = ("target-lost", f"is no longer {kind} on")
                raised = ("floor-raised", f"needs PTX {new}, up from {old}, to be {kind} on")
                changes.setdefault(raised if new else lost, []).append(target)
    return [(rule, change, tuple(targets)) for (rule, change), targets in changes.items()]
