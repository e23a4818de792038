"""`list`."""

import json

import click

from catalog_gen.cli.completions import complete_name, complete_target
from catalog_gen.cli.context import current_project, target_argument
from catalog_gen.cli.options import global_options
from catalog_gen.cli.output import show_table
from catalog_gen.diagnostics import counted
from catalog_gen.gates.graph import GateGraph
from catalog_gen.model import Intrinsic
from catalog_gen.project.answers import targets_json


@click.command("list")
@click.argument(
    "filters", nargs=-1, metavar="[PATTERN] [AXIS=VALUE]...", shell_complete=complete_name
)
@click.option(
    "--target", shell_complete=complete_target, help="Only what this target has natively."
)
@click.option("--portable", is_flag=True, help="With --target, also what it has a fallback for.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON array.")
@global_options
def command(filters: tuple[str, ...], target: str | None, portable: bool, as_json: bool) -> None:
    """List the catalog, filtered.

    PATTERN is a shell-style pattern, or plain text to look for, in ids, opcodes and families.
    It may also be in your own words: shuffle, "tensor core int8", "f32 to f16".
    AXIS is an axis or a qualifier, `family` or `type`; VALUE may be an alias such as ui8 or bfloat.
    """
    project = current_project()
    records, graph = project.listed(filters), GateGraph(project.platform)
    if target is not None:
        target = target_argument(target, project.platform)
        records = [r for r in records if target in graph.gate(r, portable=portable).floors]

    if as_json:
        rows = (
            json.dumps(_row(record, graph, project.evidence.runtime_validation(record)))
            for record in (each.base or each for each in records)
        )
        click.echo("[" + ",".join(f"\n  {row}" for row in rows) + "\n]")
    else:
        show_table(
            [(r.abi_id, r.id, _availability(r, graph, target), r.signature) for r in records]
        )
        click.echo(counted(len(records), "intrinsic"), err=True)


def _availability(record: Intrinsic, graph: GateGraph, target: str | None) -> str:
    if target is None:
        return record.gate.name
    if target in record.gate.floors:
        return f"PTX {record.gate.floors[target]}"
    return f"fallback, PTX {graph.gate(record, portable=True).floors[target]}"


def _row(record: Intrinsic, graph: GateGraph, runtime_validation: str) -> dict[str, object]:
    return {
        "id": record.id,
        "abi_id": record.abi_id,
        "family": record.family,
        "opcode": record.opcode,
        "signature": str(record.signature),
        "summary": record.summary,
        "axes": dict(record.axes),
        "effects": record.effects.names,
        "gate": record.gate.name,
        **targets_json(record, graph),
        "runtime_validation": runtime_validation,
        "qualifiers": dict(record.qualifiers.each),
        "on_demand": record.on_demand,
    }
