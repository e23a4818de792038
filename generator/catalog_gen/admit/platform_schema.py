"""The input models of the files in catalog/."""

from typing import Annotated, Literal

from pydantic import Field

from catalog_gen.diagnostics.schema import Strict

Version = Annotated[str, Field(pattern=r"^[0-9]{1,2}\.[0-9]$")]
TargetName = Annotated[str, Field(pattern=r"^sm_[0-9]{2,3}[af]?$")]
CardName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9 -]{0,59}$")]
Digits = Annotated[str, Field(pattern=r"^[0-9]{1,3}$")]
TypeName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*$")]
SpaceName = Annotated[str, Field(pattern=r"^[a-z]+(::[a-z]+)?$")]
IndexBits = Annotated[str, Field(pattern=r"^[te][0-9]( +[te][0-9])*$")]
Word = Annotated[str, Field(pattern=r"^[^\sA-Z]+$")]
Phrases = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_:]*(( \|)? [a-z0-9][a-z0-9_:]*)*$")]
NamePattern = Annotated[str, Field(pattern=r"^[a-z0-9_*?]+$")]
Effect = Literal["reads_memory", "writes_memory", "volatile", "convergent", "never_returns"]
Width = Literal[1, 2, 4, 8, 16, 32, 64, 128]


class CatalogFile(Strict):
    schema_version: Literal[1] = Field(alias="schema")


class TargetSpec(Strict):
    ptx: Version
    family: TargetName | None = None
    llvm: int | None = None
    dropped: Version | None = Field(None, description="The first CUDA release that lacks it.")


class RenameSpec(Strict):
    to: TargetName
    since: Annotated[str, Field(pattern=r"^[\w .]+$")]


class TargetsFile(CatalogFile):
    targets: dict[TargetName, TargetSpec] = Field(min_length=1)
    renamed: dict[TargetName, RenameSpec] = {}


class ReleaseSpec(Strict):
    cuda: Version
    llvm: int | None = None
    pinned: bool = Field(True, description="Whether the pinned ptxas knows the version.")


class VersionsFile(CatalogFile):
    versions: dict[Version, ReleaseSpec] = Field(min_length=1)
    unreleased: dict[Version, Version] = {}
    ptxas: list[Annotated[str, Field(pattern=r"^[0-9]{2}\.[0-9]\.[0-9]{1,4}$")]] = Field(
        [], description="The releases of ptxas that `evidence install` fetches."
    )


class CardsFile(CatalogFile):
    architectures: dict[CardName, list[Version]] = {}
    cards: dict[Version, list[CardName]] = {}


class DriverSpec(Strict):
    cuda: Version
    ptx: Version


class DriversFile(CatalogFile):
    drivers: dict[Digits, DriverSpec] = Field(min_length=1)
    cubins: dict[Digits, int] = {}


class ScalarSpec(Strict):
    bits: Width
    aliases: list[Annotated[str, Field(pattern=r"^\w+$")]] = []


class FloatSpec(ScalarSpec):
    exponent: int = Field(ge=1, le=11)
    mantissa: int = Field(ge=0, le=52)
    bias: int
    specials: Literal["ieee", "nan", "finite"]
    signed: bool = True
    subnormals: bool = True
    shift: int = 0
    native: bool = False


class IntegerSpec(ScalarSpec):
    signed: bool
    fraction: int = 0


class UntypedSpec(ScalarSpec):
    predicate: bool = False


class TypesFile(CatalogFile):
    floats: dict[TypeName, FloatSpec]
    integers: dict[TypeName, IntegerSpec]
    untyped: dict[TypeName, UntypedSpec]
    packed: dict[TypeName, list[Literal[2, 4, 8, 16, 32]]]


class SpaceSpec(Strict):
    bits: Literal[32, 64]
    llvm: int
    pointer: bool = True


class HiddenStateSpec(Strict):
    set_by: list[str]
    read_by: list[str]


class SyntaxFile(CatalogFile):
    layouts: list[str]
    synchronising: list[str]
    collective: list[str] = Field([], description="Words that make an opcode convergent.")
    ordering: list[str] = Field([], description="Words that make an opcode order memory.")
    changing: list[str] = Field([], description="Words that make a result change over time.")
    brings: dict[str, list[Effect]] = Field({}, description="The effects of qualifiers, by word.")
    hidden_state: dict[str, HiddenStateSpec] = Field({}, description="State that is no operand.")
    synonyms: dict[str, str] = Field({}, description="Words, and the dotted words that they mean.")
    not_synonyms: dict[str, list[str]] = Field({}, description="Where a synonym does not hold.")
    paired_defaults: list[str] = Field([], description="Mnemonics with all defaults or none.")
    defaults: dict[str, list[str]] = Field({}, description="What an opcode means unless it says.")
    lenient_defaults: dict[str, list[str]] = Field({}, description="Defaults for lookup alone.")
    choices: dict[str, list[str]] = Field({}, description="Words that exclude one another.")
    glue: list[str] = Field([], description="Mnemonics that only prepare another's operands.")
    unwrapped: list[str] = Field([], description="Opcodes that `scan` does not list.")
    phrases: dict[str, list[str]] = Field({}, description="What ptxas's messages call modifiers.")
    spaces: dict[SpaceName, SpaceSpec]


class WordsFile(CatalogFile):
    to: list[Word] = []
    from_: list[Word] = Field([], alias="from")
    filler: list[Word] = []
    phrases: dict[Phrases, Annotated[list[NamePattern], Field(min_length=1)]] = {}


class LayoutSpec(Strict):
    bits: list[Width]
    kind: str = ""
    layout: Literal["", "row", "col"] = ""
    rows: IndexBits
    columns: IndexBits


class MetadataLayoutSpec(LayoutSpec):
    chunk: Literal[2, 4, 8]


class FragmentsFile(CatalogFile):
    threads: dict[str, Literal[32, 128]]
    ascending: dict[str, list[str]] = {}
    a: list[LayoutSpec] = []
    b: list[LayoutSpec] = []
    accumulator: list[LayoutSpec] = []
    metadata: list[MetadataLayoutSpec] = []


class ClauseSpec(Strict):
    """A PTX floor, and exactly one of `min_sm`, `families` and `targets`."""

    ptx: Version
    min_sm: int | None = None
    families: list[str] | None = None
    targets: list[str] | None = None


class GatesFile(CatalogFile):
    gates: dict[str, list[ClauseSpec]]
