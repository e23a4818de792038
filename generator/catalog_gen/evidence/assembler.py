"""Gets ptxas's verdict on many probes in few runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from catalog_gen.diagnostics import Diagnostic
from catalog_gen.evidence.probes import Module, Probe, checking_module, live_module
from catalog_gen.evidence.stage import Run
from catalog_gen.model import PtxVersion
from catalog_gen.toolchain.process import ToolFailure
from catalog_gen.toolchain.ptxas import Ptxas

Layout = Callable[[Sequence[Probe], str, PtxVersion], Module]
Pair = tuple[str, PtxVersion]


@dataclass(slots=True)
class Measurement:
    """The PTX versions at which each target accepted a probe, and its last refusal."""

    accepted: dict[str, list[PtxVersion]] = field(default_factory=dict)
    refusal: str = ""


def refusals(
    ptxas: Ptxas,
    probes: Sequence[Probe],
    target: str,
    ptx: PtxVersion,
    layout: Layout = checking_module,
) -> dict[Probe, str]:
    """The refused probes, with ptxas's messages. The others were in a run that exited with 0."""
    refused: dict[Probe, str] = {}
    batches = [list(probes)]
    while batches:
        if not (batch := batches.pop()):
            continue
        module = layout(batch, target, ptx)
        assembly = ptxas.assemble(module.text, target)
        if assembly.cubin is not None:
            continue
        lines = module.probes_by_line
        blamed = {lines[line]: text for line, text in assembly.errors.items() if line in lines}
        if blamed:
            refused |= blamed
            batches.append([probe for probe in batch if probe not in blamed])
        elif len(batch) > 1:
            # No line was named, so two probes may be at odds with each other.
            batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        else:
            record = batch[0].record
            message = f"ptxas failed on {record.id} for {target} at PTX {ptx}, naming no line of it"
            remedy = "this is no verdict, so nothing was recorded; see ptxas's message"
            notes = tuple(assembly.log.splitlines()[:5])
            raise ToolFailure(Diagnostic("no-verdict", message, remedy, record.site, notes=notes))
    return refused


def measure(
    run: Run, ptxas: Ptxas, plan: Mapping[Pair, Sequence[Probe]]
) -> dict[Probe, Measurement]:
    results = check(run, ptxas, plan)
    compile_accepted(run, ptxas, results)
    return results


def check(run: Run, ptxas: Ptxas, plan: Mapping[Pair, Sequence[Probe]]) -> dict[Probe, Measurement]:
    """Have ptxas check the planned probes on each pair, without compiling them."""
    results = {probe: Measurement() for probes in plan.values() for probe in probes}
    pairs = sorted(plan, key=lambda pair: pair[1])
    verdicts = run.map("ptxas: checking", lambda pair: refusals(ptxas, plan[pair], *pair), pairs)
    for (target, ptx), refused in zip(pairs, verdicts, strict=True):
        for probe in plan[target, ptx]:
            if probe in refused:
                results[probe].refusal = refused[probe]
            else:
                results[probe].accepted.setdefault(target, []).append(ptx)
    return results


def compile_accepted(
    run: Run,
    ptxas: Ptxas,
    results: Mapping[Probe, Measurement],
    is_wanted: Callable[[Probe, str], bool] = lambda probe, target: True,
) -> None:
    """Each target compiles what it accepted, at the newest version that did.

    A probe that is refused only then counts as refused on that target.
    """
    newest: dict[Pair, list[Probe]] = {}
    for probe, result in results.items():
        for target, versions in result.accepted.items():
            if is_wanted(probe, target):
                newest.setdefault((target, versions[-1]), []).append(probe)
    verdicts = run.map(
        "ptxas: compiling",
        lambda pair: refusals(ptxas, newest[pair], *pair, live_module),
        list(newest),
    )
    for (target, _), refused in zip(newest, verdicts, strict=True):
        for probe, message in refused.items():
            del results[probe].accepted[target]
            results[probe].refusal = message
