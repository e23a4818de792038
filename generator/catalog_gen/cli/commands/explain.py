"""`explain`."""

import click

from catalog_gen.cli.availability import show_tools
from catalog_gen.cli.completions import complete_name
from catalog_gen.cli.context import current_project
from catalog_gen.cli.options import global_options
from catalog_gen.cli.output import show_table
from catalog_gen.diagnostics import counted
from catalog_gen.evidence.observations import Level
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.resolve import route_for
from catalog_gen.gates.targets import needing_suffix, suffix_note
from catalog_gen.ledger.signature import raw_signature
from catalog_gen.model import Catalog, Chosen, Intrinsic, Route
from catalog_gen.project import Project, toolkits

_LACKING = {
    Level.ASSEMBLED: ("not assembled", "no fresh evidence shows that ptxas compiles it"),
    Level.SELECTED: ("not selected", "no fresh evidence shows that a compiler emits it"),
    Level.ORACLE: ("no oracle", "it has not been compared with an independent implementation"),
    Level.EXECUTED: ("not executed", "no GPU has run it"),
}


@click.command("explain")
@click.argument("name", shell_complete=complete_name)
@global_options
def command(name: str) -> None:
    """Show an intrinsic's signature, meaning, qualifiers, targets, routes and evidence.

    NAME is an id, an ABI id, a dotted opcode or a pasted statement.
    """
    project = current_project()
    (record,) = project.named([name])
    graph = GateGraph(project.platform)
    click.secho(f"{record.id} ({record.abi_id})", bold=True)
    click.echo(f"{record.summary}\n")
    show_table(_facts(record, project.about([name])), "  ")
    if record.notes:
        click.secho("\nArguments", bold=True)
        show_table(record.notes, "  ")
    if (base := record.base or record).qualifiers:
        _show_qualifiers(base, graph)
    for fault in graph.platform.faults_of(record.bare_opcode):
        click.secho(f"\nKnown fault {fault.name}", bold=True)
        click.echo(f"  {fault}; {fault.advice}")
    for route in graph.routes(record, portable=True):
        _show_route(record, route, project, graph)
    served = graph.gate(record, portable=True).floors
    if refused := [target for target in graph.platform.targets if target not in served]:
        click.echo(f"\nNo route on: {' '.join(refused)}")
    if note := suffix_note(needing_suffix(record.gate.floors)):
        click.echo(f"\nSuffixes: {note}")


def _facts(record: Intrinsic, catalog: Catalog) -> list[tuple[str, object]]:
    signature, call, meaning = record.signature, record.typed_call, record.semantics
    effects = record.effects
    parameters = [f"{k} = {v}" for k, v in meaning.parameters.items()] if meaning else []
    base, chosen = record.base or record, [f"{k} = {v}" for k, v in record.chosen.items()]
    is_committed = (base.id, record.chosen) in catalog.flat if chosen else not record.on_demand
    facts = [
        ("opcode", not record.is_composite and record.opcode),
        ("spelling of", chosen and f"{base.id}, with {', '.join(chosen)}"),
        ("adopted form", record.origin and record.origin.id),
        ("output", not is_committed and f"from `generate --out DIR --only {record.id}`"),
        ("signature", signature),
        ("raw ABI", not chosen and raw_signature(signature, record.safe, effects.never_returns)),
        ("inline asm", record.native.asm.text),
        ("constraints", signature.constraints),
        ("typed LLVM", call and f"{call.name}: {call.signature}"),
        ("  passing", call and ", ".join(passed for _, passed in call.parameters)),
        ("typed LLVM with", ", ".join(_words(each) for each, _ in record.typed_spellings)),
        ("semantics", meaning and ", ".join([meaning.kind, *parameters])),
        ("effects", ", ".join(effects.names) or "pure"),
        ("safe" if record.safe else "unsafe", record.safety),
        ("no fallback", record.no_route),
        ("unobservable", record.unobservable),
        ("PTX ISA", record.isa_section),
        ("family", f"{record.family}, from {record.site}"),
    ]
    return [(label, value) for label, value in facts if value]


def _words(chosen: Chosen) -> str:
    return "".join(f".{word}" for word in chosen.values())


def _show_qualifiers(record: Intrinsic, graph: GateGraph) -> None:
    qualifiers = record.qualifiers
    size = counted(qualifiers.count, "spelling")
    click.secho(f"\nQualifiers: {size} of {record.syntax}", bold=True)
    show_table([(name, " ".join(f".{w}" for w in words)) for name, words in qualifiers.each], "  ")
    rules = [qualifiers.reason(when) for when in qualifiers.excluded]
    rules += [f"{when} needs {graph.requirement(gate)}" for when, gate in qualifiers.needs]
    for word, effects in qualifiers.brings.items():
        if added := [name for name in effects.names if name not in record.effects.names]:
            rules.append(f".{word} adds to the effects: {', '.join(added)}")
    if rules:
        click.echo("  rules")
        show_table([[rule] for rule in rules], "    ")


def _show_route(record: Intrinsic, route: Route, project: Project, graph: GateGraph) -> None:
    evidence, releases = project.evidence, project.releases
    title = "Native" if route.is_native else f"Fallback {route.name}"
    size = counted(route.asm.instruction_count, "instruction")
    click.secho(f"\n{title}: {size}, {evidence.runtime_validation(record, route)}", bold=True)
    if route.uses:
        click.echo(f"  uses {', '.join(route.uses)}")
    click.echo(f"  gate {route.gate.name}: {route.gate}")
    tools = {
        target: toolkits.oldest_tools(project, [(record, route)], target, ptx)
        for target, ptx in route.gate.floors.items()
    }
    show_tools({target: each for target, (each, _) in tools.items()}, "    ")
    floors = route.gate.floors
    taken = (on for on in floors if route_for(graph, record, on, floors[on]) is route)
    if note := toolkits.untried_note(project.platform, {on: tools[on] for on in taken}):
        click.echo(f"    {note}")
    rows: list[tuple[object, ...]] = [
        (seen.level or "not passed", f"{seen.text} [{seen.tool}]")
        for seen in evidence.observations(record, route)
    ]
    if assembling := releases.assembling(record, route):
        rows.append(("releases", f"assembled by the ptxas of CUDA {releases.spans(assembling)}"))
    rows += [("not passed", text) for text in releases.failures(record, route)]
    levels = evidence.levels(record, route)
    if record.base:
        # Compilers and GPUs are given a sample of the spellings, which is the intrinsic's evidence.
        rows.append(("other levels", f"`catalog-gen explain {record.base.id}` shows them"))
        levels += [level for level in Level if level != Level.ASSEMBLED]
    rows += [
        row
        for level, row in _LACKING.items()
        if level not in levels and (route.is_native or level in (Level.ASSEMBLED, Level.EXECUTED))
    ]
    click.echo("  evidence")
    show_table(rows, "    ")
