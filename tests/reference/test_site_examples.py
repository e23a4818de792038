"""The code that the site offers for copying compiles, and is the instruction that its page shows.

Only the name `example` is changed, so that many can share a file. With CATALOG_GEN_WHOLE set, the
sample is several times as large.
"""

import os
import random
import re
import shlex
from typing import NamedTuple

import pytest

from catalog_gen.emit.languages import COMPANIONS
from catalog_gen.gates.spellings import spell
from catalog_gen.model import Intrinsic, PtxVersion
from support import cuda, rust
from support.batches import BF16_PACKS, missing_from, representatives
from support.dialect import PACKAGE, assemble, python
from support.outputs import emit_selection
from support.python_kernels import Kernel
from support.python_languages import LANGUAGES, ON_A_HOPPER, Compiler, assembled
from support.routes import route_for

# Numba compiles a device function for the GPU that it finds, for which a Hopper stands in.
TARGET, PTX = "sm_90a", PtxVersion(8, 8)
# Between them: every shape of operand, a flat name, qualifiers, on demand, and both composites.
SAMPLE = [
    *BF16_PACKS[:1],
    "cvt.rn.f16.f32",
    "cvt.rni.sat.s8.f32",
    "setp.lt.f32",
    "add.cc.u32",
    "unpack_f16x8_s4x8",
    "descriptor_wgmma",
    "sreg_tid_x",
    "shfl_sync_bfly_b32_pred",
    "ld.acquire.gpu.global.u32",
    "ld.mmio.relaxed.sys.global.u16",
    "ld.volatile.global.L2::128B.v2.u64",
    "atom.global.exch.b128",
    "mapa.shared::cluster.u32",
    "cp.async.ca.shared.global",
    "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
    "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16",
    "trap",
]


class Example(NamedTuple):
    record: Intrinsic
    function: str
    code: str
    command: str


@pytest.fixture(scope="module")
def sample(project, catalog):
    records = project.named(SAMPLE)
    on_demand = [r for r in catalog.intrinsics if r.on_demand and TARGET in r.gate.floors]
    records.append(next(r for r in on_demand if r.effects.pure and r.signature.is_elementwise))
    rare = next(r for r in on_demand if r.qualifiers)
    records.append(spell(rare, rare.qualifiers.legal[1], catalog.platform))
    if os.environ.get("CATALOG_GEN_WHOLE"):
        seeded = random.Random(0)
        for base in (each.base or each for each in representatives(catalog)[::5]):
            records += [spell(base, seeded.choice(base.qualifiers.legal), catalog.platform)]
    return list({r.id: r for r in records if route_for(catalog, r, TARGET, PTX)}.values())


@pytest.fixture
def examples(site, sample, project, tmp_path):
    """`examples("rust", "rust")` is the code, and the output that it is to be built against."""

    def of(language, emit):
        asked = [(r.id, not r.gate.allows(TARGET, PTX)) for r in sample]
        answers = site.visit().evaluate(
            "([all, language]) => all.map(([id, as]) => exampleOf(lookUp(id)[0], language, as))",
            [asked, language],
        )
        found = [
            Example(r, f"f{n}", re.sub(r"\bexample\b", f"f{n}", each["code"]), each["command"])
            for n, (r, each) in enumerate(zip(sample, answers, strict=True))
            if "code" in each
        ]
        # Of generated/, only what the examples use is written, and whatever their commands ask.
        committed = {(e.record.base or e.record).id for e in found if not e.command}
        committed |= {e.record.id for e in found} & set(site.page.evaluate("catalog.platform.flat"))
        commands = [shlex.split(each.command) for each in found if each.command]
        assert {words[words.index("--emit") + 1] for words in commands} == {emit}
        names = [*committed, *(words[words.index("--only") + 1] for words in commands)]
        return found, emit_selection(project, tmp_path / "out", COMPANIONS.get(emit, emit), names)

    return of


def assert_has_the_instructions(ptx, examples):
    native = [each.record for each in examples if each.record.gate.allows(TARGET, PTX)]
    assert len(native) > 3
    assert missing_from(ptx, native) == []


def test_cpp(examples):
    found, output = examples("cpp", "cuda")
    source = "".join(each.code for each in found)
    compilation = cuda.nvrtc(source, TARGET, output / "include", "-rdc=true")
    assert (compilation.log, bool(compilation.ptx)) == ("", True)
    assert_has_the_instructions(compilation.ptx, found)


def test_rust(examples, tmp_path):
    found, crate = examples("rust", "rust")
    # An inline function is compiled only where it is used.
    modules = (
        f"mod {e.function} {{\n{e.code}}}\n#[no_mangle]\n"
        f"pub fn use_{e.function}() -> *const () {{ {e.function}::{e.function} as _ }}\n"
        for e in found
    )
    source = "#![allow(unused_features)]\n" + "".join(modules)
    build = rust.build(tmp_path, crate, source, rust.nvptx_flags(TARGET, PTX))
    assert build.ptx, build.log
    assert "src/lib.rs" not in build.log
    assert_has_the_instructions(build.ptx, found)


@pytest.mark.parametrize("language", LANGUAGES)
def test_python(examples, catalog, tmp_path, language):
    found, package = examples(language, "python")
    by_id = {each.record.id: each for each in found}

    class Caller(Kernel):
        def call_text(self, module, record):
            example = by_id[record.id]
            names = re.findall(r"\w+", re.search(r"def \w+\(([^)]*)\)", example.code)[1])
            values = {value.name: value for value in record.signature.arguments}
            passed = ", ".join(self._argument(values[name]) for name in names)
            return f"copied_{example.function}.{example.function}({passed})"

    for each in found:
        (package / f"copied_{each.function}.py").write_text(each.code)
    imports = "".join(f"    import copied_{each.function}\n" for each in found)
    kernel = Caller(
        language, sorted((e.record for e in found), key=lambda r: r.effects.never_returns)
    )
    preamble = (ON_A_HOPPER if language == "numba" else "") + imports
    with Compiler(language, package, tmp_path) as compiler:
        ptx = compiler.ptx(kernel.body, TARGET, kernel.pointers, preamble)
    assembled(catalog.platform, ptx, "-O0")
    assert_has_the_instructions(ptx, found)


def test_mlir(examples):
    pytest.importorskip("xdsl")
    found, output = examples("mlir", "mlir")
    command = ["-m", PACKAGE, "-p", f"ptx-lower{{target={TARGET} ptx={PTX}}}", "-t", "ptx-llvm"]
    ir = python(output, *command, stdin="".join(each.code for each in found))
    assert_has_the_instructions(assemble(ir, TARGET, PTX)[0], found)
