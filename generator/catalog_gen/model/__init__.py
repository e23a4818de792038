"""The admitted catalog.

Three principles hold throughout this package:

- Records are frozen and already checked. Nothing here reads TOML or reports an input error.
- Records know no output language. Emitters map carriers and slots to their own types.
- A record has one instruction text, `Asm`. Every wrapper and every probe is rendered from it.
"""

from catalog_gen.model.asm import Asm, Slot
from catalog_gen.model.bit_fields import BitField, Piece
from catalog_gen.model.catalog import Catalog, OutputNames
from catalog_gen.model.effects import Effects
from catalog_gen.model.intrinsic import (
    Intrinsic,
    Route,
    Semantics,
    opcode_to_id,
)
from catalog_gen.model.matrix import Fragment, MatrixProduct
from catalog_gen.model.operands import Address, NoteTable, Registers, Signature, Value
from catalog_gen.model.platform import (
    Clause,
    Defect,
    Driver,
    Gate,
    HiddenState,
    Need,
    Platform,
    PtxVersion,
    Release,
    Rename,
    Shorthand,
    Space,
    Target,
    Toolkit,
)
from catalog_gen.model.qualifiers import (
    NO_QUALIFIERS,
    Chosen,
    ExtraGate,
    Qualifier,
    Qualifiers,
    When,
    fill_qualifiers,
)
from catalog_gen.model.typed_calls import TypedCall
from catalog_gen.model.types import FloatFormat, IntegerFormat, Type

__all__ = [
    "NO_QUALIFIERS",
    "Address",
    "Asm",
    "BitField",
    "Catalog",
    "Chosen",
    "Clause",
    "Defect",
    "Driver",
    "Effects",
    "ExtraGate",
    "FloatFormat",
    "Fragment",
    "Gate",
    "HiddenState",
    "IntegerFormat",
    "Intrinsic",
    "MatrixProduct",
    "Need",
    "NoteTable",
    "OutputNames",
    "Piece",
    "Platform",
    "PtxVersion",
    "Qualifier",
    "Qualifiers",
    "Registers",
    "Release",
    "Rename",
    "Route",
    "Semantics",
    "Shorthand",
    "Signature",
    "Slot",
    "Space",
    "Target",
    "Toolkit",
    "Type",
    "TypedCall",
    "Value",
    "When",
    "fill_qualifiers",
    "opcode_to_id",
]
