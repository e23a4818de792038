"""A signature in C++: the declaration, and the statements around the asm block."""

from functools import cache
from typing import NamedTuple

from catalog_gen.emit.prose import allowed_text
from catalog_gen.emit.systems import converter, immediates, packed, registers_of, updated
from catalog_gen.model import Signature, Type, Value

CARRIERS = {"bool": "bool", "f32": "float", "f64": "double", "u128": "Bits128"} | {
    f"{sign}{bits}": f"{name}{bits}_t"
    for sign, name in (("i", "int"), ("u", "uint"))
    for bits in (8, 16, 32, 64)
}
CUDA_TYPES = {
    "f16": "__half",
    "f16x2": "__half2",
    "bf16": "__nv_bfloat16",
    "bf16x2": "__nv_bfloat162",
    "f32x2": "float2",
} | {
    f"{element}{lanes}": f"__nv_fp{bits}{lanes}_{element.replace('ue8', 'e8')}"
    for element, bits in {
        "e4m3": 8,
        "e5m2": 8,
        "ue8m0": 8,
        "ue5m3": 8,
        "e2m3": 6,
        "e3m2": 6,
        "e2m1": 4,
    }.items()
    for lanes in ("", "x2", "x4")
}
"""CUDA's own type for each PTX type that has one."""

_WIDENED = {"bool": "uint32_t", "i8": "uint16_t", "u8": "uint16_t"}
_INDENT = " " * 8
_MANY_REGISTERS = 4


class Heading(NamedTuple):
    template: str
    parameters: str
    result: str
    fields: list[str]
    """The members of the result's struct, if there are several results."""
    takes_result_type: bool
    aliases: dict[str, str]
    """The types in `operand` that it names, beyond those of single registers."""


class Statements(NamedTuple):
    """`before` and `after` are whole lines. `RESULT` stands for the struct of several results."""

    before: str
    outputs: str
    inputs: str
    after: str


RESULT = "\1"


@cache
def heading_of(signature: Signature, is_qualified: bool = False) -> Heading:
    """Class templates are named through aliases, which a compiler reads ten times faster."""
    results = signature.results
    template = [f"{CARRIERS[v.type.carrier]} {v.name}" for v in immediates(signature)]
    result = _plain_type(results[0]) if results else "void"
    if takes_result_type := _has_cuda_type(signature):
        chosen = f"typename detail::ResultOf<{CARRIERS[results[0].type.carrier]}, With...>::Type"
        result = _vector_of(chosen if is_qualified else "As", results[0])
        template += [f"class As = {CARRIERS[results[0].type.carrier]}"] * (not is_qualified)
    template.append("class... With" if is_qualified else "detail::Nothing... With")
    parameters, aliases = [], {}
    if len(results) == 1 and results[0].count and not takes_result_type:
        alias = f"registers_{results[0].type.carrier}_x{results[0].count}"
        aliases[alias], result = result, f"operand::{alias}"
    for value in signature.arguments:
        if value.allowed is None:
            spelled, alias, meaning = _parameter_type(value, _lanes(value, signature))
            parameters.append(f"{spelled} {value.name}")
            if alias:
                aliases[alias] = meaning
    return Heading(
        template=", ".join(template),
        parameters=", ".join(parameters),
        result=result,
        fields=[f"{_plain_type(v)} {v.name}" for v in results] if len(results) > 1 else [],
        takes_result_type=takes_result_type,
        aliases=aliases,
    )


@cache
def statements_of(signature: Signature) -> Statements:
    results, in_place = signature.results, updated(signature)
    before = [_check(value) for value in immediates(signature)]
    if results:
        before.append(f"{RESULT if len(results) > 1 else _plain_type(results[0])} out_;")
    after, outputs = [], []
    for position, value in enumerate(results):
        place = f"out_.{value.name}" if len(results) > 1 else "out_"
        if value.name in in_place:
            before.append(f"{place} = {value.name}{'.bits' * _is_wrapped(value)};")
        if wide := _WIDENED.get(value.type.carrier):
            narrow, cast = place, f"static_cast<{CARRIERS[value.type.carrier]}>"
            place = f"wide{position}_"
            before.append(f"{wide} {place}{f'[{value.count}]' if value.count else ''};")
            pairs = zip(registers_of(value, narrow), registers_of(value, place), strict=True)
            after += [f"{to} = {cast}({from_});" for to, from_ in pairs]
        elif value.count and value.count > _MANY_REGISTERS:
            # Clang would resolve `operator[]` for each register while it reads the header.
            before.append(f"auto& v{position}_ = {place}.values;")
            place = f"v{position}_"
        outputs.append(_operands(value, "+" if value.name in in_place else "=", place))
    if results:
        checked = f"detail::give<operand::{results[0].type.name}>(out_)"
        after.append(f"return {checked if _has_cuda_type(signature) else 'out_'};")
    inputs = [_operands(v, "", v.name) for v in signature.arguments if v.name not in in_place]
    return Statements(
        "".join(f"  {line}\n" for line in before),
        packed(outputs, _INDENT),
        packed(inputs, _INDENT),
        "".join(f"  {line}\n" for line in after),
    )


def is_bits(type_: Type) -> bool:
    """Whether an unsigned integer carries something that is no such integer."""
    return type_.carrier[0] == "u" and type_.carrier not in (type_.name, "u128")


def is_untyped(type_: Type) -> bool:
    return type_.format is None and type_.carrier != "bool"


@cache
def _operands(value: Value, mode: str, place: str) -> str:
    """`mode` is empty for an input."""
    registers = registers_of(value, place + ".bits" * (not mode and _is_wrapped(value)))
    if value.type.carrier == "u128":
        registers = [f"{register}.{half}" for register in registers for half in ("lo", "hi")]
    elif value.address and (convert := converter(value.address.space)):
        registers = [f"detail::{convert}({register})" for register in registers]
    elif not mode and (wide := _WIDENED.get(value.type.carrier)):
        registers = [f"{wide}({register})" for register in registers]
    constraint = f'"{mode}{value.constraint}"'
    return ", ".join([f"{constraint}({register})" for register in registers])


def _has_cuda_type(signature: Signature) -> bool:
    return len(signature.results) == 1 and signature.results[0].type.name in CUDA_TYPES


def _vector_of(scalar: str, value: Value) -> str:
    return scalar if value.count is None else f"Registers<{scalar}, {value.count}>"


def _plain_type(value: Value) -> str:
    return _vector_of(CARRIERS[value.type.carrier], value)


def _is_wrapped(value: Value) -> bool:
    """Whether the parameter is one of the classes in `operand`, which check what they are given.

    That is every vector and typed pointer, and each integer that carries something else.
    """
    if value.address:
        return value.address.space.pointer and value.address.pointee is not None
    return is_bits(value.type) or value.count is not None


def _lanes(value: Value, signature: Signature) -> int | None:
    """How many values an access through this address moves, if it moves a vector of them."""
    if not value.address:
        return None
    values = (*signature.results, *signature.arguments)
    return next((v.count for v in values if v.count and v.type is value.address.pointee), None)


@cache
def _parameter_type(value: Value, lanes: int | None) -> tuple[str, str, str]:
    """The type, and the name and meaning of the alias in it, if there is one."""
    name = value.type.name
    if (address := value.address) and address.space.pointer:
        is_const = address.access == "read"
        if not address.pointee:
            return f"{'const ' * is_const}void*", "", ""
        name = address.pointee.name
        alias = f"{'const_' * is_const}{name}{f'_x{lanes}' * bool(lanes)}_ptr"
        return f"operand::{alias}", alias, f"Pointer<{'const ' * is_const}{name}, {lanes or 1}>"
    if value.count is not None:
        alias = f"{name}_x{value.count}"
        return f"const operand::{alias}&", alias, f"Fragment<{name}, {value.count}>"
    return f"operand::{name}" if _is_wrapped(value) else _plain_type(value), "", ""


def _check(value: Value) -> str:
    name, allowed = value.name, value.allowed or ()
    if isinstance(allowed, range):
        low, high = allowed[0], allowed[-1]
        condition = f"detail::in_range({name}, {low}, {high}, {allowed.step})"
    else:
        condition = " || ".join(f"{name} == {choice}" for choice in allowed)
    return f'static_assert({condition}, "{name} must be {allowed_text(value)}");'
