"""Gets ptxas's verdict on many probes in few runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from catalog_gen.diagnostics import Diagnostic, UsageError
from catalog_gen.evidence.batches import Item, Judge, no_verdict
from catalog_gen.evidence.ptxas.modules import Module, checking_module, live_module
from catalog_gen.evidence.ptxas.probes import Pair, Probe
from catalog_gen.evidence.run import Run
from catalog_gen.model import PtxVersion
from catalog_gen.toolchain.process import ToolCrash
from catalog_gen.toolchain.ptxas import Ptxas

CRASH = "ptxas gave no verdict"
_BYTES_PER_RUN: dict[object, int] = {checking_module: 2_000_000, live_module: 100_000}
_PORTION = 40_000


@dataclass(slots=True)
class Measurement:
    """Where ptxas accepted a probe, and its most telling refusal."""

    accepted: set[Pair] = field(default_factory=set)
    refusal: str = ""
    failure: Diagnostic | None = None
    """Set where ptxas crashed on the probe or gave no verdict. The rest then means nothing."""

    def refuse(self, message: str) -> None:
        """A target that has the instruction says only what else is wrong, and names no target."""
        if message != self.refusal:
            known = self.refusal or message
            self.refusal = min(known, message, key=lambda text: ("sm_" in text, len(text)))


class Assembler:
    """Adds each verdict to `results`.

    With `gives_up`, a crash on one spelling stands for all of its intrinsic. Each would otherwise
    take a search of its own.
    """

    def __init__(
        self, run: Run, ptxas: Ptxas, probes: Iterable[Probe], *, gives_up: bool = False
    ) -> None:
        self.results = {probe: Measurement() for probe in probes}
        self._run, self._ptxas = run, ptxas
        self._checker = _StrictPass(ptxas, checking_module, self.results, gives_up)
        self._compiler = _StrictPass(ptxas, live_module, self.results, gives_up)

    def check(self, probes: Iterable[Probe], pairs_of: Callable[[Probe], Iterable[Pair]]) -> None:
        """Has ptxas check each probe on its pairs, without compiling it.

        A refusal has the rest of its run read again, so ask apart where one is expected.
        """
        alike: dict[tuple[Pair, ...], list[Probe]] = {}
        for probe in probes:
            alike.setdefault(tuple(pairs_of(probe)), []).append(probe)
        plan: dict[Pair, list[Probe]] = {}
        for pairs, members in alike.items():
            for pair in pairs:
                plan.setdefault(pair, []).extend(members)
        self.check_plan(plan)

    def check_plan(self, plan: Mapping[Pair, Sequence[Probe]]) -> None:
        for pair, verdicts in self._checker.verdicts(self._run, "ptxas: checking", plan):
            for probe, message in verdicts.items():
                if message:
                    self.results[probe].refuse(message)
                else:
                    self.results[probe].accepted.add(pair)

    def check_older(self, probes: Iterable[Probe]) -> None:
        """Goes on from the newest version to all others, on the targets that accepted that."""
        older = cache(lambda target: self._run.catalog.platform.versions_for(target)[:-1])
        self.check(
            (probe for probe in probes if not self.results[probe].failure),
            lambda p: [
                (on, ptx) for on, _ in sorted(self.results[p].accepted) for ptx in older(on)
            ],
        )

    def compile(self, is_wanted: Callable[[Probe, str], bool] = lambda probe, target: True) -> None:
        """Each target compiles what it accepted, at the newest version that did.

        A probe that is refused only then counts as refused on that target.
        """
        plan: dict[Pair, list[Probe]] = {}
        for probe, result in self.results.items():
            for target, ptx in dict(sorted(result.accepted)).items():
                if result.failure or not is_wanted(probe, target):
                    continue
                if not (defect := probe.route.gate.defect):
                    plan.setdefault((target, ptx), []).append(probe)
                elif not probe.chosen:
                    disproof = _unless_ignored if defect.ignored else _unless_crash
                    result.failure = disproof(self._ptxas, probe, target, ptx)
        for (target, _), verdicts in self._compiler.verdicts(self._run, "ptxas: compiling", plan):
            for probe in filter(verdicts.get, verdicts):
                result = self.results[probe]
                result.accepted = {pair for pair in result.accepted if pair[0] != target}
                result.refuse(verdicts[probe])


@dataclass
class Pass(Judge[Probe, Pair]):
    """A verdict is the message of a refusal, CRASH, or else empty. Only exit status 0 proves that.

    Threads share it, so that what fails on every pair is searched for only once.
    """

    ptxas: Ptxas
    layout: Callable[[Sequence[Probe], str, PtxVersion], Module]
    hopeless: dict[Probe, str] = field(default_factory=dict, kw_only=True)

    def share(self, probe: Probe) -> float:
        return len(probe.text) / _BYTES_PER_RUN[self.layout]

    def attempt(self, batch: list[Probe], pair: Pair) -> Mapping[Probe, str]:
        if known := {probe: self.hopeless[probe] for probe in batch if probe in self.hopeless}:
            return known
        target, ptx = pair
        module = self.layout(batch, target, ptx)
        assembly = self.ptxas.assemble(module.text, target)
        if assembly.cubin is not None:
            return dict.fromkeys(batch, "")
        lines = module.probes_by_line
        refused = {lines[line]: text for line, text in assembly.errors.items() if line in lines}
        if not refused:
            raise no_verdict(assembly.log)
        if assembly.unparsable_line in lines:
            probe = lines[assembly.unparsable_line]
            self.hopeless[probe] = refused[probe]
        return refused

    def crashed_on(self, probe: Probe, pair: Pair, problem: Diagnostic) -> str:
        target, ptx = pair
        if not self.ptxas.knows(target, ptx):
            message = f"ptxas {self.ptxas.version} refuses an empty module for {target}, PTX {ptx}"
            remedy = "use a ptxas that knows every target and PTX version in catalog/"
            raise UsageError(Diagnostic("ptxas-too-old", message, remedy, notes=problem.notes))
        return CRASH


@dataclass
class _StrictPass(Pass):
    """A crash becomes the probe's failure, and it is tried no further."""

    results: Mapping[Probe, Measurement]
    gives_up: bool

    def crashed_on(self, probe: Probe, pair: Pair, problem: Diagnostic) -> str:
        super().crashed_on(probe, pair, problem)
        target, ptx = pair
        failure = replace(
            problem,
            message=f"{problem.message} on {probe.key} for {target} at PTX {ptx}",
            help="this is not a refusal, and is not recorded; if it repeats, exclude the variant"
            + " or mark it `crashes_ptxas`" * (not probe.chosen),
            site=probe.record.site,
        )
        is_all = self.gives_up and probe.chosen
        for lost in [p for p in self.results if p.record is probe.record] if is_all else [probe]:
            self.results[lost].failure, self.hopeless[lost] = failure, problem.message
        return problem.message


def in_portions(probes: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Each verdict takes memory until it is read, and a catalog has millions."""
    return (probes[at : at + _PORTION] for at in range(0, len(probes), _PORTION))


def _unless_crash(ptxas: Ptxas, probe: Probe, target: str, ptx: PtxVersion) -> Diagnostic | None:
    """A shard's claim that ptxas crashes is checked. An internal error names no line."""
    try:
        assembly = ptxas.assemble(live_module([probe], target, ptx).text, target)
    except ToolCrash:
        return None
    if assembly.cubin is None and not assembly.errors:
        return None
    message = f"ptxas {ptxas.version} does not crash on {probe.record.id} for {target}"
    return Diagnostic("no-crash", message, "remove `crashes_ptxas`", probe.record.site)


def _unless_ignored(ptxas: Ptxas, probe: Probe, target: str, ptx: PtxVersion) -> Diagnostic | None:
    """A shard's claim that a modifier is dropped holds if the cubin is the same without it."""
    record = probe.record
    assert record.gate.defect
    modifier = record.gate.defect.ignored
    text = live_module([probe], target, ptx).text
    plain = ".".join(word for word in record.opcode.split(".") if word != modifier)
    with_it, without = (
        ptxas.assemble(t, target) for t in (text, text.replace(record.opcode, plain))
    )
    if plain != record.opcode and with_it.cubin and with_it.cubin == without.cubin:
        return None
    message = f"ptxas {ptxas.version} does not ignore .{modifier} in {record.id} for {target}"
    return Diagnostic("not-ignored", message, "remove `ptxas_ignores`", record.site)
