"""A tiny valid project, and fixtures that each break it in one way.

A fixture replaces text in one of its files. In the new text, `#! RULE` marks the line that the
error must name, and `#& RULE` the second site of a conflict. No other error may appear.
"""

import re
import shutil
from dataclasses import dataclass

from support.projects import ROOT, edit

SHARD, COMPACT, OVERLAY = "overlay/pack.toml", "overlay/compact.toml", "overlay/overlay.toml"
END = None
"""As the text to replace: append to the file, creating it if need be."""

FILES = {
    OVERLAY: """\
schema = 1
shards = [
    "compact.toml",
    "pack.toml",
]
""",
    COMPACT: """\
schema = 65
family = "packed_conversion"

[packed_conversion_fp8_bf16x2]
fp8_formats = ["e4m3x2", "e5m2x2"]
relu_variants = true
product_count = 4
runtime_validation = "unexecuted"
""",
    SHARD: """\
schema = 1
family = "packed_conversion"
module = "convert"

[[form]]
opcode = "cvt.rn.satfinite{.relu}.{dst}.f32"
axes.relu = [false, true]
axes.dst = ["e4m3x2", "e5m2x2"]
product_count = 4
result = "{dst}"
arguments = ["lo: f32", "hi: f32"]
operands = "result, hi, lo"
gate = "fp8"
""",
}


def write_tiny_project(root):
    shutil.copytree(ROOT / "catalog", root / "catalog")
    (root / "overlay").mkdir()
    for name, text in FILES.items():
        (root / name).write_text(text)
    (root / "evidence/packed_conversion").mkdir(parents=True)
    shutil.copy(ROOT / "evidence/packed_conversion/ptxas.json", root / "evidence/packed_conversion")
    return root


@dataclass(frozen=True)
class Refusal:
    edits: tuple[tuple[str, str | None, str], ...]

    def __add__(self, other):
        return Refusal(self.edits + other.edits)

    @property
    def rules(self):
        return [rule for *_, new in self.edits for rule in re.findall(r"#! ([\w-]+)", new)]

    def apply(self, root):
        """Breaks the project, and gives the errors to expect, as `errors` reads them."""
        for name, old, new in self.edits:
            if old is END:
                (root / name).parent.mkdir(exist_ok=True)
                with (root / name).open("a", encoding="utf-8", errors="surrogateescape") as file:
                    file.write(f"{new}\n")
            else:
                edit(root / name, old, new)
        marks = [
            (kind, rule, f"{name}:{number}")
            for name in {name for name, *_ in self.edits}
            for number, line in enumerate((root / name).read_bytes().split(b"\n"), start=1)
            for kind, rule in re.findall(r"#([!&]) ([\w-]+)", line.decode(errors="replace"))
        ]
        return [
            (rule, site, *(other for k, r, other in marks if (k, r) == ("&", rule)))
            for kind, rule, site in marks
            if kind == "!"
        ]


def change(name, old, new):
    return Refusal(((name, old, new),))
