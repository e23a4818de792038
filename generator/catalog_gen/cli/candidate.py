"""`probe --candidate`: prints what ptxas found, as TOML to paste into the shard."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from catalog_gen.admit.overlay import read_overlay, read_shards, with_gates_of
from catalog_gen.admit.platform import admit_platform
from catalog_gen.admit.record import RecordBuilder
from catalog_gen.admit.shard import read_shard
from catalog_gen.cli.runs import start_run
from catalog_gen.diagnostics import Diagnostic, Report
from catalog_gen.evidence.candidate import FormProposal, measure_candidates
from catalog_gen.evidence.cover import Condition
from catalog_gen.evidence.probes import Probe
from catalog_gen.model import Catalog, Clause, OutputNames
from catalog_gen.project import Project

_LISTED_VARIANTS = 40


def probe_candidate(project: Project, path: Path, settings: Mapping[str, Any]) -> None:
    report = Report()
    platform = admit_platform(project.platform_folder, report)
    shard = read_shard(path, str(path), report)
    # Other shards matter only for the gates that they name, so their errors do not stop this.
    overlay, site = read_overlay(project.root)
    others = read_shards(project.root, overlay.shards, site, Report())
    platform = with_gates_of([shard], with_gates_of(others, platform, Report()), report)
    builder = RecordBuilder(platform)
    forms = []
    for form in shard.forms(report):
        with report.collecting():
            forms.append((form, form.expand(builder, gates=None)))
    report.raise_if_any()

    catalog = Catalog(platform, OutputNames("", "", "", "", ""), 0, ())
    with start_run(catalog, project.evidence.store, (), **settings) as run:
        proposals = measure_candidates(run, forms)

    used = {gate.name: gate for proposal in proposals for gate in proposal.gates.values()}
    if new := sorted(used.keys() - platform.gates.keys()):
        click.echo("# New gates: add them to the shard or to catalog/gates.toml.\n[gates]")
        for name in new:
            click.echo(f"{name} = [{', '.join(map(_clause_text, used[name].clauses))}]")
        click.echo()
    for proposal in proposals:
        if proposal.gates:
            click.echo("\n".join(_form_lines(proposal)) + "\n")
        _report_problems(proposal, report)
    report.raise_if_any()


def _form_lines(proposal: FormProposal) -> Iterator[str]:
    form = proposal.form
    yield f"# {form.site}: {len(proposal.gates)} of {form.axes.size} combinations exist"
    if len(proposal.gates) <= _LISTED_VARIANTS:
        yield from (
            f"#   {record.opcode}  ({gate.name})" for record, gate in proposal.gates.items()
        )
    else:
        for gate, count in Counter(proposal.gates.values()).most_common():
            yield f"#   {count} need {gate.name}: {gate}"
    yield "[[form]]"
    yield f"opcode = {json.dumps(form.spec.opcode)}"
    if proposal.exclude:
        yield "exclude = ["
        yield from (f"    {_condition_text(condition)}," for condition in proposal.exclude)
        yield "]"
    yield f"product_count = {len(proposal.gates)}"
    if proposal.default_gate:
        yield f'gate = "{proposal.default_gate.name}"'
    if proposal.cases:
        yield "cases = ["
        for condition, gate in proposal.cases:
            yield f'    {{ when = {_condition_text(condition)}, gate = "{gate.name}" }},'
        yield "]"


def _report_problems(proposal: FormProposal, report: Report) -> None:
    site = proposal.form.site.at("opcode")
    if not proposal.gates:
        examples = {message: record for record, message in reversed(proposal.refusals.items())}
        notes = tuple(
            f"`{Probe.of(record, record.native).text}`: {message}"
            for message, record in list(examples.items())[:5]
        )
        message = f"ptxas refuses every variant of {proposal.form.spec.opcode} on every target"
        remedy = "this is probably a mistake in the operands: check their number, order and types"
        report.add(Diagnostic("refused-everywhere", message, remedy, site, notes=notes))
    for record in proposal.irregular:
        message = f"{record.opcode} is accepted at one PTX version and refused at a newer one"
        report.error("irregular-gate", message, "no gate can say that, so exclude it", site)


def _condition_text(condition: Condition) -> str:
    items = (
        f"{axis} = {json.dumps(values if len(values) > 1 else values[0])}"
        for axis, values in condition.items()
    )
    return f"{{ {', '.join(items)} }}"


def _clause_text(clause: Clause) -> str:
    where = {"min_sm": clause.min_sm, "families": clause.families, "targets": clause.targets}
    ((key, value),) = (item for item in where.items() if item[1])
    return f'{{ ptx = "{clause.ptx}", {key} = {json.dumps(value)} }}'
