"""Builds the frozen record of one variant of a form."""

import re
from collections.abc import Mapping
from functools import cache

from catalog_gen.admit.body import OPCODE, Body, admit_body, needs_scoped_register
from catalog_gen.admit.declarations import parse_value
from catalog_gen.admit.effects import admit_effects
from catalog_gen.admit.fields import Fields
from catalog_gen.admit.gates import known_gate
from catalog_gen.admit.matrix import matrix_product
from catalog_gen.admit.names import check_name
from catalog_gen.admit.qualifiers import HOLE, Qualified
from catalog_gen.admit.semantics import admit_semantics
from catalog_gen.admit.template import Values
from catalog_gen.admit.typed_call import admit_typed_calls
from catalog_gen.diagnostics import CatalogError, Diagnostic, Report, Site, quoted
from catalog_gen.gates.clauses import intersection
from catalog_gen.model import (
    NO_QUALIFIERS,
    Defect,
    Gate,
    Intrinsic,
    Platform,
    Qualifiers,
    Route,
    Signature,
    Value,
    fill_qualifiers,
    opcode_to_id,
)

_OPCODE = re.compile(r"%?[a-z]\w*(\.\w+(::\w+(:\d+)?)*)*", re.ASCII)
_SUFFIX = re.compile(r"(_[a-z0-9]+)*")
_UNGATED = Gate("unmeasured", (), {})


class RecordBuilder:
    """Shares signatures, bodies and qualifiers among the records that have equal ones."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.qualifiers: dict[object, Qualifiers] = {((), (), (), ()): NO_QUALIFIERS}
        self._declared: dict[tuple[str, str], Value] = {}
        self._signatures: dict[tuple[tuple[str, ...], ...], Signature] = {}
        self._bodies: dict[tuple[object, ...], Body] = {}

    def build(
        self,
        family: str,
        module: str,
        fields: Fields,
        values: Values,
        qualified: Qualified,
        gates: Mapping[str, Gate] | None,
    ) -> Intrinsic:
        """`gates` is None for a candidate, whose gate is yet to be measured."""
        # Plain try blocks, because this runs for every variant and errors are rare.
        problems: list[Diagnostic] = []
        try:
            syntax = fields.text("opcode", {**values, **qualified.holes})
            syntax = syntax.replace(f".{HOLE}", "{.").replace(HOLE, "}")
            opcode = fill_qualifiers(syntax, {}) if qualified.qualifiers else syntax
            suffix, name = _identity(opcode, fields, values)
        except CatalogError as error:
            problems += error.diagnostics
        try:
            gate = _UNGATED if gates is None else self._gate(fields, values, qualified, gates)
            if ignored := fields.text("ptxas_ignores", values):
                gate = _closed(gate, check_name(ignored, "modifier", fields.site("ptxas_ignores")))
            elif fields.written("crashes_ptxas"):
                gate = _closed(gate, "")
        except CatalogError as error:
            problems += error.diagnostics
        try:
            signature = self.signature(fields, values)
            body = self._body(fields, values, signature)
        except CatalogError as error:
            problems += error.diagnostics
        if problems:
            raise CatalogError(*problems)

        effects, safe, safety = admit_effects(
            fields, values, opcode, body, signature, self.platform, is_candidate=gates is None
        )
        typed_call, typed_spellings = admit_typed_calls(fields, values, qualified, signature)
        claims = fields.written("runtime_validation") == "executed"
        semantics = admit_semantics(fields, values, signature, self.platform)
        asm = body.asm(opcode)
        return Intrinsic(
            id=name,
            family=family,
            module=module,
            opcode=opcode,
            suffix=suffix,
            axes=values,
            signature=signature,
            native=Route("native", gate, asm),
            operation_key=body.operation_key(opcode, suffix),
            effects=effects,
            safe=safe,
            safety=safety,
            summary=fields.prose("summary", values) or f"The PTX instruction {opcode}.",
            isa_section=fields.prose("isa_section", values),
            site=fields.site("opcode"),
            note_table=fields.notes,
            qualifiers=qualified.qualifiers,
            syntax=syntax,
            open_asm=body.asm(syntax) if qualified.qualifiers else asm,
            on_demand=bool(fields.written("on_demand")),
            semantics=semantics,
            product=matrix_product(semantics, self.platform),
            typed_call=typed_call,
            typed_spellings=typed_spellings,
            kernel_group=fields.text("kernel_group", values),
            unobservable=fields.prose("unobservable", values),
            claims_executed=fields.site("runtime_validation") if claims else None,
        )

    def _gate(
        self, fields: Fields, values: Values, qualified: Qualified, gates: Mapping[str, Gate]
    ) -> Gate:
        site = fields.site("gate")
        gate = known_gate(fields.text("gate", values), gates, site)
        if not qualified.gates:
            return gate
        narrowed = intersection(self.platform, gate, *qualified.gates)
        if gate.floors and not narrowed.floors:
            names = ", ".join(each.name for each in (gate, *qualified.gates))
            message, remedy = f"no target passes all of {names}", "exclude that variant"
            raise CatalogError(Diagnostic("unsatisfiable-gate", message, remedy, site))
        return narrowed

    def signature(self, fields: Fields, values: Values) -> Signature:
        result = fields.text("result", values)
        results = (f"result: {result}",) if result else fields.texts("results", values)
        arguments = fields.texts("arguments", values)
        if (results, arguments) not in self._signatures:
            report = Report()
            results_site = fields.site("result" if result else "results")
            signature = Signature(
                self._values(results, results_site, report),
                self._values(arguments, fields.site("arguments"), report),
            )
            _check_results(signature, results_site, report)
            report.raise_if_any()
            self._signatures[results, arguments] = signature
        return self._signatures[results, arguments]

    def _values(
        self, texts: tuple[str, ...], site: Site, report: Report, kind: str = "operand"
    ) -> tuple[Value, ...]:
        declared: dict[str, Value] = {}
        for text in texts:
            if (text, kind) not in self._declared:
                with report.collecting():
                    self._declared[text, kind] = parse_value(text, self.platform, site, kind)
            if value := self._declared.get((text, kind)):
                if value.name in declared:
                    message = f"{quoted(value.name)} is declared twice"
                    report.error("duplicate-operand", message, "rename one", site)
                declared.setdefault(value.name, value)
        return tuple(declared.values())

    def _body(self, fields: Fields, values: Values, signature: Signature) -> Body:
        shape, operands = _outline(signature)
        if "operands" in fields:
            operands = fields.text("operands", values)
        lines = fields.texts("body", {**values, "opcode": OPCODE, "operands": operands})
        declarations = fields.texts("temporaries", values)
        key = (signature.registers, shape, operands, lines, declarations)
        if key not in self._bodies:
            report = Report()
            temporaries = self._values(
                declarations, fields.site("temporaries"), report, "temporary"
            )
            _check_temporaries(temporaries, signature, fields.site("temporaries"), report)
            site = fields.site("body" if lines else "operands")
            if lines and OPCODE not in "".join(lines):
                remedy = "write {opcode} where the instruction goes"
                report.error("invalid-statement", "the body never uses the opcode", remedy, site)
            report.raise_if_any()
            lines = lines or (f"{OPCODE} {operands}",)
            self._bodies[key] = admit_body(lines, signature, temporaries, site)
        return self._bodies[key]


@cache
def _outline(signature: Signature) -> tuple[object, str]:
    """What a body's text depends on, which formats are not, and the operands in their order."""
    values = (*signature.results, *signature.arguments)
    shape = tuple((v.name, v.type.carrier, v.address and v.address.space.name) for v in values)
    return shape, ", ".join(dict.fromkeys(f"[{v.name}]" if v.address else v.name for v in values))


def _identity(opcode: str, fields: Fields, values: Values) -> tuple[str, str]:
    suffix = fields.text("suffix", values)
    if not _OPCODE.fullmatch(opcode):
        remedy = "join words with dots, and write an optional modifier as {.axis}"
        message = f"{quoted(opcode)} is not an opcode"
        raise CatalogError(Diagnostic("invalid-opcode", message, remedy, fields.site("opcode")))
    if suffix and (not _SUFFIX.fullmatch(suffix) or suffix.rpartition("_")[2].isdigit()):
        remedy = "start with an underscore and say what differs, as in _pred or _3in; do not count"
        message = f"{quoted(suffix)} is not a valid suffix"
        raise CatalogError(Diagnostic("invalid-suffix", message, remedy, fields.site("suffix")))
    return suffix, check_name(opcode_to_id(opcode) + suffix, "id", fields.site("opcode"))


@cache
def _closed(gate: Gate, ignored: str) -> Gate:
    name = f"{gate.name}_ignores_{ignored}" if ignored else f"{gate.name}_crashes"
    return Gate(name, (), {}, gate.site, Defect(gate, ignored))


def _check_results(signature: Signature, site: Site, report: Report) -> None:
    arguments = {value.name: value for value in signature.arguments}
    for value in signature.results:
        if value.allowed is not None or value.address:
            message = f"the result {value.name} is not a register"
            report.error("invalid-declaration", message, "give it a plain type", site)
        elif value.name in arguments and (
            arguments[value.name] != value or needs_scoped_register(value)
        ):
            message = f"{value.name} is a result and an argument, but cannot be updated in place"
            remedy = "give both the same type of 16 to 64 bits, or rename one"
            report.error("duplicate-operand", message, remedy, site)


def _check_temporaries(
    temporaries: tuple[Value, ...], signature: Signature, site: Site, report: Report
) -> None:
    taken = {value.name for value in (*signature.results, *signature.arguments)}
    for value in temporaries:
        if value.name in taken:
            message = f"{quoted(value.name)} is declared twice"
            report.error("duplicate-operand", message, "rename one", site)
        if value != Value(value.name, value.type):
            message = f"the temporary {value.name} is not a single register"
            report.error("invalid-declaration", message, "give it a plain type", site)
