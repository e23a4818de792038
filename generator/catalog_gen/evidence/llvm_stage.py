"""The LLVM stage: what each LLVM makes of an intrinsic's inline asm and of its typed call.

Inline asm is tried on the boundary of the gate. A typed call is tried on every target, because
LLVM has gates of its own. Each target is asked for the lowest PTX version that ptxas accepts.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from catalog_gen.diagnostics import UsageError
from catalog_gen.evidence import ir_probes
from catalog_gen.evidence.boundary import boundary_targets
from catalog_gen.evidence.cases import Case, Kind, Verdict, cases_in
from catalog_gen.evidence.compiler_evidence import findings_in, fresh_outcome, record_with
from catalog_gen.evidence.pipeline import Compiler
from catalog_gen.evidence.stage import Finding, Run
from catalog_gen.evidence.store import EvidenceStore, Tool
from catalog_gen.model import Intrinsic, Platform, PtxVersion, Route
from catalog_gen.toolchain.llvm import Emission, Llc, Llvm, Llvmlite, Triton
from catalog_gen.toolchain.ptxas import Ptxas

PREFIX = "llvm-"

_FIRST_WITH_OPAQUE_POINTERS = 15


class LlvmCompiler(Compiler):
    def __init__(self, llvm: Llvm, platform: Platform, ptxas: Ptxas | None) -> None:
        super().__init__(platform, ptxas)
        self.llvm = llvm
        # Several releases of llc can each keep their evidence.
        self.label = PREFIX + llvm.name + (str(llvm.major) if isinstance(llvm, Llc) else "")

    @cached_property
    def tool(self) -> Tool:
        assembler = f", ptxas {self.ptxas.version}" if self.ptxas else ""
        return Tool("LLVM", f"{self.llvm.version} ({self.llvm.origin}){assembler}")

    def cases(self, record: Intrinsic, *, per_target: bool = False) -> Sequence[Case]:
        floors = record.gate.floors
        targets = floors if per_target else boundary_targets(record.gate, self.platform)
        typed = floors if record.typed_call else ()
        return [
            *(Case(Kind.ASM, target, floors[target]) for target in targets),
            *(Case(Kind.TYPED, target, floors[target]) for target in typed),
        ]

    def emit(self, records: Sequence[Intrinsic], case: Case) -> Emission:
        assert case.ptx
        is_old = self.llvm.major < _FIRST_WITH_OPAQUE_POINTERS
        ir = ir_probes.module(records, case.kind, typed_pointers=is_old)
        return self.llvm.emit(ir, case.target, case.ptx)

    def empty_module(self, case: Case) -> Emission:
        assert case.ptx
        return self.llvm.empty_module(case.target, case.ptx)


def compilers(run: Run, ptxas: Ptxas | None) -> tuple[list[LlvmCompiler], str]:
    """The LLVMs to run. Triton's is optional; the text says why it is left out, if it is."""
    left_out = ""
    llvms: list[Llvm] = [Llc(run.llc, run.timeout) if run.llc else Llvmlite(run.timeout)]
    try:
        llvms += [] if run.llc else [Triton(run.timeout)]
    except UsageError as error:
        left_out = "; ".join(f"{problem.message}: {problem.help}" for problem in error.diagnostics)
    return [LlvmCompiler(llvm, run.catalog.platform, ptxas) for llvm in llvms], left_out


def record(run: Run) -> Iterator[str]:
    chosen, left_out = compilers(run, Ptxas(run.ptxas, run.timeout))
    for compiler in chosen:
        yield from record_with(run, compiler)
    if left_out:
        yield f"not run: the newer LLVM, because {left_out}"


def findings(store: EvidenceStore, record: Intrinsic, route: Route) -> Iterator[Finding]:
    for file in store.files(record.family, PREFIX) if route.is_native else ():
        yield from findings_in("llvm", file, record)


def typed_floors(store: EvidenceStore, record: Intrinsic) -> dict[str, Mapping[str, PtxVersion]]:
    """By LLVM version: each target where the typed call was selected, and from which PTX."""
    return {
        file.tool.version.partition(" ")[0]: floors
        for file in (store.files(record.family, PREFIX) if record.typed_call else ())
        if (floors := _selected(tuple((fresh_outcome(file, record) or {}).items())))
    }


@cache
def _selected(items: tuple[tuple[str, str], ...]) -> dict[str, PtxVersion]:
    return {
        case.target: case.ptx
        for case, text in cases_in(dict(items))
        if case.kind is Kind.TYPED and case.ptx and text == Verdict.SELECTED
    }
