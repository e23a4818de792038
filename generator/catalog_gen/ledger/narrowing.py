"""The overlay's reasons for taking back a released claim about targets."""

from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field

from catalog_gen.diagnostics.schema import Strict
from catalog_gen.model import Intrinsic, Platform, PtxVersion

Version = Annotated[str, Field(pattern=r"^[0-9]{1,2}\.[0-9]$")]


class Narrowing(Strict):
    """Why some intrinsics lost targets, or need a newer PTX version on them, than once released."""

    intrinsics: list[str] = Field(min_length=1, description="Patterns of ids, opcodes or families.")
    targets: list[str] = Field(min_length=1)
    ptx: Version | None = Field(None, description="Excuses only a floor raised up to this.")
    reason: str = Field(pattern=r"\S", description="Why the released claim was wrong.")

    def excuses(self, record: Intrinsic, target: str, floor: PtxVersion | None) -> bool:
        names = [name.lower() for name in (record.id, record.opcode, record.family)]
        return (
            target in map(Platform.target_name, self.targets)
            and (self.ptx is None or (floor is not None and floor <= PtxVersion.parse(self.ptx)))
            and any(fnmatchcase(name, each.lower()) for name in names for each in self.intrinsics)
        )
