"""The LLVM IR that puts an intrinsic in front of a compiler.

Each probe is one kernel. It loads every input slot from a global of its own and stores every
output slot to one, so the emitted PTX shows which operand went where.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from catalog_gen.evidence.compilers.cases import Kind
from catalog_gen.evidence.store import digest
from catalog_gen.model import Gate, Intrinsic, Signature, TypedCall
from catalog_gen.model.typed_calls import VECTOR, type_bits

SLOT_SYMBOL = re.compile(r"slot_([hrlfd])(\d+)")

_SLOT_TYPES = {"h": "i16", "r": "i32", "l": "i64", "f": "float", "d": "double", "n": "i32"}
_STRUCT_MEMBER = re.compile(r"[^{},\s][^{},]*[^{},\s]")

Operand = tuple[str, str]
"""An LLVM type and a value of it."""


def module(records: Sequence[Intrinsic], kind: Kind, header: str, *, typed_pointers: bool) -> str:
    """Kernel `probe_N` holds record N."""
    lines, nvvm_ir = [header], "!nvvmir.version" in header
    declarations: dict[str, None] = {}
    convention = "" if nvvm_ir else "ptx_kernel "
    for index, record in enumerate(records):
        body, declared = _function(record, kind, typed_pointers)
        lines.append(f"define {convention}void @probe_{index}() convergent {{\n{body}\n}}")
        declarations |= declared
    return "\n".join([*lines, *declarations, *(_kernel_notes(len(records)) if nvvm_ir else ())])


@cache
def _function(record: Intrinsic, kind: Kind, typed_pointers: bool) -> tuple[str, dict[str, None]]:
    """A probe's instructions, and the declarations that they need."""
    body = _Body(record.signature, typed_pointers)
    declarations = [
        f"@slot_{slot.constraint}{number} = "
        f"addrspace(1) global {_SLOT_TYPES[slot.constraint]} zeroinitializer"
        for number, slot in enumerate(record.signature.slots)
        if slot.constraint != "n"
    ]
    if kind is Kind.TYPED and record.typed_call:
        declarations.append(body.call_typed(record.typed_call))
    else:
        body.call_asm(record)
    return "\n".join([*body.lines, "ret void"]), dict.fromkeys(declarations)


def reference_ptx(record: Intrinsic) -> str:
    """The body that a faithful compiler gives either probe of the record."""
    signature = record.signature
    operands, loads, stores = [], [], []
    for number, slot in enumerate(signature.slots):
        register = f"%r{number if slot.tied is None else slot.tied}"
        operands.append(immediates(signature).get(number, register))
        address = f"[slot_{slot.constraint}{number}]"
        if slot.is_output:
            stores.append(f"st {address}, {register};")
        elif slot.constraint != "n":
            loads.append(f"ld {register}, {address};")
    return " ".join([*loads, record.native.asm.fill(operands), *stores])


@cache
def immediates(signature: Signature) -> Mapping[int, str]:
    """A value for each immediate slot. Neighbours get different ones, so that a swap shows."""
    choices = [
        (number, allowed)
        for number, slot in enumerate(signature.slots)
        if (allowed := signature.value_of(slot).allowed) is not None
    ]
    return {n: str(allowed[-1 - turn % len(allowed)]) for turn, (n, allowed) in enumerate(choices)}


@cache
def probe_digest(record: Intrinsic) -> str:
    """Covers all that the probes and their targets are made from, without rendering any IR."""
    parts = [record.native.asm.text, _slots_text(record.signature), _floors_text(record.gate)]
    parts += record.effects.names
    if call := record.typed_call:
        positions = {value.name: f"a{i}" for i, value in enumerate(record.signature.arguments)}
        types = f"{', '.join(type_ for type_, _ in call.parameters)} -> {call.result}"
        parts += [call.name, types, *(positions.get(p, p) for _, p in call.parameters)]
    return digest(*parts)


@cache
def _slots_text(signature: Signature) -> str:
    return f"{signature.constraints} {immediates(signature)}"


@cache
def _floors_text(gate: Gate) -> str:
    return " ".join(f"{target}:{floor}" for target, floor in gate.pinned_floors.items())


def _kernel_notes(count: int) -> Iterator[str]:
    yield from (f'!{i + 1} = !{{void ()* @probe_{i}, !"kernel", i32 1}}' for i in range(count))
    yield f"!nvvm.annotations = !{{{', '.join(f'!{i + 1}' for i in range(count))}}}"


class _Body:
    """The instructions of one probe function."""

    def __init__(self, signature: Signature, typed_pointers: bool) -> None:
        self.lines: list[str] = []
        self._signature = signature
        self._typed_pointers = typed_pointers
        self._types = [_SLOT_TYPES[slot.constraint] for slot in signature.slots]
        self._outputs = [n for n, slot in enumerate(signature.slots) if slot.is_output]

    def call_asm(self, record: Intrinsic) -> None:
        inputs = [self._load(n) for n in range(len(self._outputs), len(self._types))]
        types = [self._types[number] for number in self._outputs]
        result = f"{{{', '.join(types)}}}" if len(types) > 1 else "".join(types) or "void"
        effects = record.effects
        constraints = [self._signature.constraints, "~{memory}" * effects.clobbers_memory]
        callee = (
            f'asm {"" if effects.pure else "sideeffect "}"{record.native.asm.text}", '
            f'"{",".join(filter(None, constraints))}"'
        )
        self._store(self._call(result, callee, inputs, " convergent" * effects.convergent))

    def call_typed(self, call: TypedCall) -> str:
        """Returns the declaration."""
        by_name: dict[str, list[int]] = {}
        for number, slot in enumerate(self._signature.slots):
            if not slot.is_output:
                by_name.setdefault(self._signature.value_of(slot).name, []).append(number)
        arguments: list[Operand] = []
        for (type_, passed), count in zip(call.parameters, call.counts, strict=True):
            if "|" in passed:
                elements = [self._load(by_name[name][0]) for name in passed.split("|")]
                arguments += self._gather(elements, type_)
            elif passed not in by_name:
                arguments.append((type_, passed))
            elif (constant := immediates(self._signature).get(by_name[passed][0])) is not None:
                arguments.append((type_, constant))
            elif count > 1:
                arguments += [self._convert(self._load(n), type_) for n in by_name[passed]]
            else:
                arguments += self._gather([self._load(n) for n in by_name[passed]], type_)
        self._store(self._call(call.result, f"@{call.name}", arguments))
        return f"declare {call.result} @{call.name}({', '.join(type_ for type_, _ in arguments)})"

    def _call(
        self, result: str, callee: str, arguments: Iterable[Operand], attributes: str = ""
    ) -> list[Operand]:
        call = f"call {result} {callee}({', '.join(map(' '.join, arguments))}){attributes}"
        if result == "void":
            self.lines.append(call)
            return []
        _, name = value = self._emit(result, call)
        if not result.startswith("{"):
            return [value]
        members = enumerate(_STRUCT_MEMBER.findall(result))
        return [self._emit(type_, f"extractvalue {result} {name}, {i}") for i, type_ in members]

    def _load(self, number: int) -> Operand:
        type_ = self._types[number]
        if (constant := immediates(self._signature).get(number)) is not None:
            return "i32" if -(2**31) <= int(constant) < 2**31 else "i64", constant
        return self._emit(type_, f"load volatile {type_}, {self._address(number)}")

    def _store(self, values: list[Operand]) -> None:
        """Outputs that the call does not give stay unstored, and the match then fails."""
        if len(values) == 1 and len(self._outputs) > 1:
            values = self._scatter(values[0])
        for number, value in zip(self._outputs, values, strict=False):
            type_, name = self._convert(value, self._types[number])
            self.lines.append(f"store volatile {type_} {name}, {self._address(number)}")

    def _address(self, number: int) -> str:
        typed = f"{self._types[number]} addrspace(1)*"
        pointer = typed if self._typed_pointers else "ptr addrspace(1)"
        return f"{pointer} @slot_{self._signature.slots[number].constraint}{number}"

    def _gather(self, values: list[Operand], type_: str) -> list[Operand]:
        """The slots of one argument, as one value of `type_` if it holds them all."""
        vector = VECTOR.fullmatch(type_)
        if len(values) > 1 and vector and int(vector[1]) == len(values):
            element = vector[2]
        elif len(values) > 1 and type_bits(type_) == len(values) * type_bits(values[0][0]):
            element = values[0][0]
        else:
            return [self._convert(value, type_) for value in values]
        whole = f"<{len(values)} x {element}>"
        name = "undef"
        for index, value in enumerate(values):
            lane = " ".join(self._convert(value, element))
            _, name = self._emit(whole, f"insertelement {whole} {name}, {lane}, i32 {index}")
        return [self._convert((whole, name), type_)]

    def _scatter(self, value: Operand) -> list[Operand]:
        count, vector = len(self._outputs), VECTOR.fullmatch(value[0])
        element = vector[2] if vector and int(vector[1]) == count else self._types[0]
        whole = " ".join(self._convert(value, f"<{count} x {element}>"))
        return [self._emit(element, f"extractelement {whole}, i32 {i}") for i in range(count)]

    def _convert(self, value: Operand, wanted: str) -> Operand:
        """The same bits as another type; a predicate is 0 or 1, and widths differ by zero bits."""
        if value[0] == wanted:
            return value
        value = self._cast(value, f"i{type_bits(value[0])}")
        if wanted == "i1":
            return self._emit(wanted, f"icmp ne {' '.join(value)}, 0")
        return self._cast(self._cast(value, f"i{type_bits(wanted)}"), wanted)

    def _cast(self, value: Operand, wanted: str) -> Operand:
        type_, name = value
        if type_ == wanted:
            return value
        if wanted.startswith("ptr"):
            how = "inttoptr"
        elif type_.startswith("ptr"):
            how = "ptrtoint"
        elif type_bits(type_) == type_bits(wanted):
            how = "bitcast"
        else:
            how = "zext" if type_bits(type_) < type_bits(wanted) else "trunc"
        return self._emit(wanted, f"{how} {type_} {name} to {wanted}")

    def _emit(self, type_: str, instruction: str) -> Operand:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return type_, name
