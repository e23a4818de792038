"""One intrinsic: an instruction form with everything that is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from catalog_gen.diagnostics import Site
from catalog_gen.model.asm import Asm
from catalog_gen.model.effects import Effects
from catalog_gen.model.matrix import MatrixProduct
from catalog_gen.model.operands import NoteTable, Signature, notes_for
from catalog_gen.model.platform import Gate
from catalog_gen.model.qualifiers import Chosen, Qualifiers
from catalog_gen.model.typed_calls import TypedCall
from catalog_gen.model.types import Type


def opcode_to_id(opcode: str) -> str:
    """The naming rule: `cvt.rn.f16.f32` is `cvt_rn_f16_f32`, and `%tid.x` is `sreg_tid_x`."""
    dotted = opcode.lower().replace("%", "sreg.").replace("::", ".").replace(":", ".")
    return dotted.replace(".", "_")


@dataclass(frozen=True, slots=True)
class Semantics:
    """A kind of meaning, such as `convert`, and its parameters."""

    kind: str
    parameters: Mapping[str, str]
    roles: Signature | None
    """The signature with each operand named after its role. None if no check can fill them all."""
    reordered: str = ""
    """The roles in the wrapper's order, if the shard binds them in another than the kind's own."""
    types: Mapping[str, Type] = field(default_factory=dict)
    """The parameters that name a type."""


@dataclass(frozen=True, slots=True)
class Route:
    """One way to compute an intrinsic: `native`, or a fallback, named after its rule.

    `asm` is complete, with everything in `uses` (ids of other intrinsics) already inlined, and
    has the slots of the intrinsic's own signature. So a wrapper for any route is one asm block.
    """

    name: str
    gate: Gate
    asm: Asm
    uses: tuple[str, ...] = ()

    @property
    def is_native(self) -> bool:
        return self.name == "native"


@dataclass(frozen=True, eq=False)
class Intrinsic:
    id: str
    family: str
    """Groups records in output files, evidence files and reports."""
    module: str
    """Groups wrappers in languages that have modules; several families may share one."""
    opcode: str
    suffix: str
    axes: Mapping[str, str | int | bool]
    signature: Signature
    native: Route
    operation_key: str
    effects: Effects
    safe: bool
    safety: str
    """Why it is safe, or else what the caller must ensure."""
    summary: str
    isa_section: str
    site: Site = field(repr=False)
    note_table: NoteTable = field(repr=False)
    qualifiers: Qualifiers
    syntax: str
    """The opcode with a hole for each qualifier: `ld{.order}{.scope}.global.u32`."""
    open_asm: Asm
    """The native text, with those holes."""
    on_demand: bool = False
    """Whether it is left out of the committed output, for `generate --only` to write."""
    base: "Intrinsic | None" = None
    """For a flat spelling, the intrinsic that `chosen` qualifies. It has no ledger entry itself."""
    chosen: Chosen = field(default_factory=dict)
    origin: "Intrinsic | None" = None
    """For an adopted ledger entry, the form or spelling that it gives another name or signature."""
    semantics: Semantics | None = None
    product: MatrixProduct | None = None
    """Set for a matrix product whose fragment layouts are known."""
    fixed_bits: int | None = None
    """Set for a descriptor, whose arguments are bit fields: its value when they are all 0."""
    typed_call: TypedCall | None = None
    typed_spellings: tuple[tuple[Chosen, TypedCall], ...] = ()
    """The qualified spellings that have a typed call."""
    kernel_group: str = ""
    """Forms whose non-empty groups differ cannot appear in one kernel."""
    unobservable: str = ""
    """Why no run on one GPU can show what it does, if that is so."""
    claims_executed: Site | None = None
    """Where the shard says that the native instruction has run on a GPU."""
    fallbacks: tuple[Route, ...] = ()
    no_route: str = ""
    """Where no fallback could give the same bits: the closest instruction, and the difference."""
    abi_id: str = ""
    """Empty until the ledger has been consulted."""

    def changed(self, **fields: object) -> "Intrinsic":
        """As `dataclasses.replace`, which is ten times slower."""
        copy = object.__new__(Intrinsic)
        copy.__dict__.update(self.__dict__, **fields)
        return copy

    @property
    def described(self) -> "Intrinsic":
        """The record as its form describes it, which is the one that evidence is about."""
        return self.origin or self

    def described_route(self, route: Route) -> Route:
        routes = (self.origin.native, *self.origin.fallbacks) if self.origin else ()
        return next((each for each in routes if each.name == route.name), route)

    @property
    def bare_opcode(self) -> str:
        return (self.described.base or self.described).opcode

    @property
    def mnemonic(self) -> str:
        """The first word of its opcode, or of a composite's name."""
        return self.opcode.partition("_" if self.is_composite else ".")[0]

    @property
    def notes(self) -> tuple[tuple[str, str], ...]:
        """Each argument that its name and the summary do not explain, with what it means."""
        return notes_for(self.signature, self.note_table)

    @property
    def converts(self) -> tuple[Type, Type] | None:
        """For a conversion, the type that it takes and the type that it gives."""
        arguments, results = self.signature.arguments, self.signature.results
        is_conversion = self.semantics and self.semantics.kind in ("convert", "convert_word")
        return (
            (arguments[0].type, results[0].type)
            if is_conversion and arguments and results
            else None
        )

    @property
    def gate(self) -> Gate:
        return self.native.gate

    @property
    def routes(self) -> tuple[Route, ...]:
        """In order of preference: a portable wrapper takes the first whose gate passes."""
        return self.fallbacks if self.is_composite else (self.native, *self.fallbacks)

    @property
    def is_composite(self) -> bool:
        """Whether no instruction does it. Its `opcode` is then its id, and `native` is empty."""
        return not self.native.asm.statements
