"""Decides what each instruction is, and what it needs."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from catalog_gen.diagnostics import CatalogError
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.resolve import Choice, Refusal
from catalog_gen.model import Intrinsic
from catalog_gen.project import Project, lookup
from catalog_gen.project.scan.assembler import Assembler
from catalog_gen.project.scan.blocks import HOLE, REGISTERS, Block, Instruction
from catalog_gen.project.scan.findings import Ruling, Verdict
from catalog_gen.project.scan.needs import Adviser, Needs, Setup
from catalog_gen.project.statements import Statement, best_fitting
from catalog_gen.project.toolkits import held_to_evidence

# Beside the registers: immediates, pasted text, a predicate or a byte, and tied operands.
_CONSTRAINT = re.compile(rf"[{''.join(REGISTERS)}nCbcNi]|\d+")
_LONGEST_PROBE = 4000


class Spelling(NamedTuple):
    """An instruction, apart from where it stands."""

    opcode: str
    operands: str


class Meaning(NamedTuple):
    """`needs` is None where that is not known, as for what is invalid."""

    ruling: Ruling
    needs: Needs | None = None


class Judge:
    def __init__(self, project: Project) -> None:
        self._project, self._catalog = project, project.catalog
        self._platform = self._catalog.platform
        self.graph = GateGraph(self._platform)
        self.record = cache(self._record)
        self._forms = cache(self._forms_of)
        self._choices: dict[object, str] = {}
        self.ruling = cache(self._ruling)
        self._proved = cache(self._by_its_gate)
        self.meanings: dict[Spelling, Meaning] = {}
        self._gate_text = cache(lambda gate: self.graph.requirement(gate, cuda=True))
        self.lacks_ptxas = False
        """Whether there was something to ask ptxas, and none to ask."""

    def is_ptx(self, block: Block, found: Sequence[Instruction]) -> bool:
        """Other processors share mnemonics and even type names, as in Arm's `vadd.f32 q0, q1`."""
        if not all(map(_CONSTRAINT.fullmatch, block.constraints.values())):
            return False
        return any(map(self._is_ptx, found))

    def _is_ptx(self, each: Instruction) -> bool:
        mnemonic, *modifiers = each.opcode.lower().split(".")
        is_known = mnemonic in self._mnemonics or mnemonic in self._platform.unwrapped
        if is_known and not self._modifiers.isdisjoint(modifiers):
            return True
        if not each.looks_like_ptx:
            return False
        has_type = not self._platform.types.keys().isdisjoint(modifiers)
        return has_type or each.opcode.lower() in self._opcodes

    def is_plumbing(self, spelling: Spelling) -> bool:
        """Moves, branches and calls, which every language has its own way to write."""
        return self._is_unwrapped(spelling.opcode) and not self.record(spelling)

    def _is_unwrapped(self, opcode: str) -> bool:
        words = [word.partition("::")[0] for word in opcode.split(".")]
        listed = (each.split(".") for each in self._platform.unwrapped)
        return any(each[0] == words[0] and set(each) <= set(words) for each in listed)

    def name_of(self, spelling: Spelling) -> str:
        """Its opcode, or for a move the special register that it reads."""
        record = self.record(spelling)
        return record.opcode if record and record.opcode[0] == "%" else spelling.opcode

    def learn(self, spellings: Iterable[Spelling]) -> None:
        """Fills `meanings`. It takes them all at once, so that ptxas runs only a few times."""
        probes = {each: self._probe(each) for each in dict.fromkeys(spellings)}
        assembler = Assembler(self._platform, filter(None, probes.values()))
        self.lacks_ptxas |= not assembler.reach and any(probes.values())
        for spelling, probe in probes.items():
            asked = assembler if probe and assembler.reach else None
            if record := self.record(spelling):
                self.meanings[spelling] = self._catalogued(spelling, record, probe, asked)
            else:
                self.meanings[spelling] = self._uncatalogued(spelling, probe, asked)

    def _ruling(self, spelling: Spelling, setup: Setup, preferred: str | None) -> Ruling:
        ruling, needs = self.meanings[spelling]
        if needs and not (adviser := Adviser(self.graph, setup)).passes(needs):
            return adviser.refusal(self.name_of(spelling), needs, preferred)
        return self._in_the_toolkit(ruling, ruling.record, setup) if ruling.record else ruling

    def _in_the_toolkit(self, ruling: Ruling, record: Intrinsic, setup: Setup) -> Ruling:
        """The gate passes, but the user's release may fail on it, or compile it wrongly."""
        target, cuda = setup.target, setup.cuda
        if not cuda:
            return ruling
        if target:
            choice = Choice(record.native, record.gate.floors[target])
            held = held_to_evidence(self._project, record, choice, setup.request(target))
            if isinstance(held, Refusal):
                return Ruling(Verdict.UNAVAILABLE, record, held.reason, (), (held.fix,))
        for fault in self._platform.faults_of(record.bare_opcode):
            if fault.is_in(cuda.name) and (not target or target in fault.targets):
                return Ruling(Verdict.OK, record, f"{record.opcode}: {fault}", (), (fault.advice,))
        return ruling

    def _record(self, spelling: Spelling) -> Intrinsic | None:
        statement = f"{spelling.opcode} {spelling.operands};"
        if not (forms := self._forms(spelling.opcode)):
            # A move may read a special register.
            is_move = self._is_unwrapped(spelling.opcode)
            return lookup.get(self._catalog, statement) if is_move else None
        if len(forms) == 1:
            return forms[0]
        # Opcodes whose forms have the same operands make the same choice among them.
        shapes = ((form.native.asm.text.replace(form.opcode, ""), form.suffix) for form in forms)
        if (key := (spelling.operands, *shapes)) not in self._choices:
            found = lookup.get(self._catalog, statement)  # None if several fit equally well.
            self._choices[key] = (found or best_fitting(forms, Statement(*spelling))[0]).suffix
        return next((form for form in forms if form.suffix == self._choices[key]), forms[0])

    def _forms_of(self, opcode: str) -> list[Intrinsic]:
        return [form for form in lookup.spelled(self._catalog, opcode) if not form.is_composite]

    def _probe(self, spelling: Spelling) -> str:
        """What to ask ptxas. Evidence covers the catalog's own words, but no synonym or default."""
        from catalog_gen.evidence.ptxas.probes import operand_sets

        if record := self.record(spelling):
            words, own = (
                sorted(each.split(".")) for each in (self.name_of(spelling), record.opcode)
            )
            if words == own or record.gate.defect:
                return ""
            text = record.native.asm.fill(operand_sets(record.signature.registers)[0])
            return text.replace(record.opcode, spelling.opcode)
        text = f"{spelling.opcode} {spelling.operands.replace(HOLE, '%r0')};"
        is_plain = text.isascii() and text.count("{") == text.count("}")
        return text if is_plain and len(text) <= _LONGEST_PROBE else ""

    def _catalogued(
        self, spelling: Spelling, record: Intrinsic, probe: str, assembler: Assembler | None
    ) -> Meaning:
        gate = record.gate
        if not assembler:
            return self._proved(record)
        if not assembler.is_accepted(probe):
            if complaint := assembler.complaint(probe):
                return _invalid(spelling, complaint, f"write {record.opcode}, or call {record.id}")
            return self._proved(record)

        text = f"{self._gate_text(gate)}, spelt {record.opcode}; this spelling can need more"
        return Meaning(
            Ruling(Verdict.OK, record), Needs(gate.floors, text, [record], assembler, probe)
        )

    def _by_its_gate(self, record: Intrinsic) -> Meaning:
        needs = Needs(record.gate.floors, self._gate_text(record.gate), [record])
        return Meaning(Ruling(Verdict.OK, record), needs)

    def _uncatalogued(self, spelling: Spelling, probe: str, assembler: Assembler | None) -> Meaning:
        opcode, instructions = spelling.opcode, self._project.instructions
        row, excuse = instructions.of(opcode), instructions.excuse(opcode)
        why = f"The ISA does not define it. {excuse}" if excuse else row.reason if row else ""
        unknown = Ruling(Verdict.UNCATALOGUED, notes=(" ".join(why.split()),) if why else ())
        if assembler and assembler.is_accepted(probe):
            firsts = {name: each.first_ptx for name, each in self._platform.targets.items()}
            return Meaning(unknown, Needs(firsts, assembler=assembler, probe=probe))
        proofs = []
        if assembler and (complaint := assembler.complaint(probe)):
            proofs.append(complaint)
        # What is pasted after the opcode may be more of it.
        if spelling.operands.startswith(HOLE):
            return Meaning(unknown)
        is_excused = excuse or self._is_unwrapped(opcode)
        if row and row.status == "whole" and not is_excused and self._holds(row.name):
            proofs.append(f"the catalog holds every form of {row.name}, and this is none of them")
        if not proofs:
            return Meaning(unknown)
        notes, remedy = self._advice(opcode)
        latest, tried = max(self._platform.releases), assembler and assembler.reach
        if latest > (tried or self._platform.newest_ptx) and self._has_new_words(opcode):
            cuda = self._platform.releases[latest].cuda
            notes.append(
                f"PTX {latest} was not tried: `catalog-gen evidence install {cuda}` adds it"
            )
        return _invalid(spelling, proofs[0], remedy, *notes)

    def _has_new_words(self, opcode: str) -> bool:
        return not self._modifiers.issuperset(opcode.lower().split(".")[1:])

    def _holds(self, instruction: str) -> bool:
        return instruction.partition(".")[0] in self._mnemonics

    def _advice(self, opcode: str) -> tuple[list[str], str]:
        remedy = f"`catalog-gen list '{opcode.partition('.')[0]}*'` shows the forms that exist"
        try:
            lookup.find(self._catalog, opcode)
        except CatalogError as error:
            problem = error.diagnostics[0]
            _, _, cause = problem.message.partition("this catalog: ")
            return [cause] if cause else [], problem.help if "mean" in problem.help else remedy
        return [], remedy

    @cached_property
    def _opcodes(self) -> frozenset[str]:
        return frozenset(record.opcode.lower() for record in self._catalog.intrinsics)

    @cached_property
    def _mnemonics(self) -> frozenset[str]:
        return frozenset(opcode.partition(".")[0] for opcode in self._opcodes)

    @cached_property
    def _modifiers(self) -> frozenset[str]:
        words = (word for opcode in self._opcodes for word in opcode.split(".")[1:])
        qualifiers = {record.qualifiers for record in self._catalog.intrinsics}
        optional = (word.lower() for each in qualifiers for word in each.owner)
        known = {*words, *optional, *self._platform.types, *self._platform.choices}
        return frozenset(word for word in known if len(word) > 1)


def _invalid(spelling: Spelling, proof: str, remedy: str, *notes: str) -> Meaning:
    message = f"{spelling.opcode} is not a PTX instruction"
    return Meaning(Ruling(Verdict.INVALID, None, message, (proof, *notes), (remedy,)))
