"""The pliron crate through its Rust interface, held to the records and to `resolve`."""

import random
import re

import pytest

from catalog_gen.emit.tables.rows import own_abi_id
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.resolve import Choice, Request, resolve
from catalog_gen.gates.spellings import committed
from support import pliron, rust
from support.projects import run
from support.routes import portable_floors

FED_FROM_HERE = ("ops_verify_parse_back_and_lower", "routes_are_chosen_or_refused")
API_TESTS = re.findall(r"#\[test\]\nfn (\w+)", pliron.API_TESTS.read_text())


def test_it_is_written_only_on_request(small):
    assert run(small, "generate").exit_code == 0
    assert not {"pliron", "rust-abi"} & {path.name for path in (small / "generated").iterdir()}
    assert run(small, "check", "--emit", "pliron").exit_code == 1

    assert run(small, "generate", "--emit", "pliron,rust-abi").exit_code == 0
    assert run(small, "check", "--emit", "pliron,rust-abi").exit_code == 0
    (edited := small / "generated/pliron/src/lib.rs").write_text("")
    assert run(small, "check", "--emit", "pliron").exit_code == 1
    assert [run(small, command).exit_code for command in ("check", "generate")] == [0, 0]
    assert edited.read_text() == ""


def test_it_is_clean_under_clippy_and_rustfmt(built):
    assert built.warnings == []
    result = rust.cargo(pliron.CRATE, "fmt", "--check")
    assert result.returncode == 0, result.stdout[:4000]


@pytest.mark.parametrize("name", [name for name in API_TESTS if name not in FED_FROM_HERE])
def test_the_interface(built, name):
    built.api_test(name)


def test_every_op_verifies_parses_back_and_lowers(built, catalog):
    def lowered(record, target):
        if not (route := next((r for r in record.routes if target in r.gate.floors), None)):
            return ["refused", "unsupported-target"]
        effects = record.effects
        constraints = [record.signature.constraints, "~{memory}" * effects.clobbers_memory]
        marks = ["nounwind", "memory willreturn" * effects.pure, "convergent" * effects.convergent]
        return [
            str(route.gate.floors[target]),
            route.asm.text,
            ",".join(filter(None, constraints)),
            str(not effects.pure).lower(),
            " ".join(filter(None, [*marks, "noreturn" * effects.never_returns])),
        ]

    seeded, records = random.Random(0), committed(catalog)
    # Neighbours with one signature share a function, which is quicker to parse.
    records = sorted(records, key=lambda record: (record.family, str(record.signature)))
    # Any target that some route serves, so that fallbacks are among them.
    cases = [(r, seeded.choice([*portable_floors(catalog, r)] or ["sm_90"])) for r in records]
    lines = [" ".join([target, (r.base or r).id, *r.chosen.values()]) for r, target in cases]
    (_, rows), *printed = built.api_test(FED_FROM_HERE[0], "\n".join(lines))
    assert int(rows) == sum(not record.base for record in records)
    for line, case, row in zip(lines, cases, printed, strict=True):
        assert row == lowered(*case), line


def test_routes_and_refusals_are_those_of_resolve(built, catalog):
    platform, graph, seeded = catalog.platform, GateGraph(catalog.platform), random.Random(0)
    records = [record for record in committed(catalog) if not record.is_composite]
    special = [record for record in records if record.fallbacks or record.base]
    lines, answers = [], []
    for record in seeded.choices(records, k=2000) + seeded.choices(special, k=2000):
        target = seeded.choice(list(platform.targets))
        ptx = seeded.choice([None, seeded.choice(platform.versions_for(target))])
        oldest = graph.tools(ptx or platform.targets[target].first_ptx, target).llvm_at_least
        llvm = seeded.choice([None, oldest or None, max(oldest, 22)])
        portable = seeded.random() < 0.5
        symbol = catalog.names.abi_symbol(own_abi_id(record)) + "_portable" * portable
        lines.append(f"{symbol} {target} {ptx or '-'} {llvm or '-'}")
        answers.append(resolve(graph, record, Request(target, ptx, llvm, portable)))

    printed = built.api_test(FED_FROM_HERE[1], "\n".join(lines))
    for line, answer, (first, second) in zip(lines, answers, printed, strict=True):
        if isinstance(answer, Choice):
            assert (first, second) == (answer.route.name, str(answer.ptx)), line
        else:
            # Where several conditions blame one qualifier, `resolve` joins their gates.
            blamed = (re.findall(r"^[^;]+|; \S+", reason) for reason in (second, answer.reason))
            assert first == answer.rule and set(next(blamed)) == set(next(blamed)), line
    seen = {first for first, _ in printed}
    assert seen > {"native", "unsupported-target", "ptx-too-old", "llvm-too-old"}


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("i1030 sm_120a 9.1 23", "native 9.1"),
        ("i1030 SM_120A - -", "native 9.1"),
        ("i1030 12.0a - -", "native 9.1"),
        ("i1030_portable sm_70 9.0 -", "dropped-target PTX 9.0 has no sm_70"),
        ("i1030 sm_120a 9.1 22", "llvm-too-old PTX 9.1 on sm_120a needs LLVM 23 or newer, not 22"),
        ("i1030 sm_120a 8.0 -", "ptx-too-old sm_120a needs PTX 8.7, not 8.0"),
        ("i1030 sm_120a 8.9 -", "unknown-ptx 8.9 is not a PTX version"),
        ("i1030 sm_12 - -", "unknown-target sm_12 is not a target"),
        ("i1029 sm_90 - -", "unknown-abi-id SYMBOL names no intrinsic of this crate"),
        ("lop3_b32 sm_90 - -", "unknown-abi-id SYMBOL names no intrinsic of this crate"),
        ("i1030_gpu sm_90 - -", "illegal-qualifier SYMBOL ends in words that cvt_"),
    ],
)
def test_a_bad_target_or_symbol_is_refused(built, catalog, question, answer):
    line = catalog.names.abi_symbol(question)
    (printed,) = built.api_test(FED_FROM_HERE[1], line)
    assert " ".join(printed).startswith(answer.replace("SYMBOL", line.split()[0]))
