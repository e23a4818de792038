"""A default or a synonym finds a form exactly where ptxas takes that spelling of it."""

from dataclasses import replace
from itertools import combinations

import pytest

from catalog_gen.evidence.ptxas.modules import checking_module
from catalog_gen.evidence.ptxas.probes import Probe
from catalog_gen.toolchain.ptxas import Ptxas
from support.projects import ROOT, run
from support.toolchains import real_ptxas

TARGET = "sm_107a"


def samples(catalog):
    """Of each form, a record for each mix of the words that defaults and synonyms concern."""
    platform, found = catalog.platform, {}
    telling = {*platform.spaces, *platform.synonyms, *platform.choices}
    for record in catalog.intrinsics:
        if TARGET in record.gate.floors and record.opcode in record.native.asm.text:
            words = frozenset(record.opcode.split(".")) & telling
            found.setdefault((record.site, words), record)
    return found.values()


def anywhere(words, added):
    """ptxas takes some modifiers only in one place."""
    return [".".join([*words[:at], *added, *words[at:]]) for at in range(1, len(words) + 1)]


def with_other_defaults(words, platform):
    shorthands = platform.shorthands.get(
        platform.synonyms.get(words[0], words[0]).split(".")[0], ()
    )
    defaults = sorted({word for each in shorthands for word in each.defaults})
    for some in (*combinations(defaults, 1), *combinations(defaults, 2)):
        if {*some} <= {*words}:
            yield [".".join(word for word in words if word not in some)]
        elif {*some}.isdisjoint(words):
            yield anywhere(words, [word.replace("1x", "1X").replace("2x", "2X") for word in some])


def with_synonyms(words, platform):
    for pair in platform.synonyms.items():
        for old, new in (pair, pair[::-1]):
            (first, *gone), (instead, *added) = old.split("."), new.split(".")
            if {first, *gone} <= {*words}:
                kept = [instead if word == first else word for word in words if word not in gone]
                yield anywhere(kept, added) if added else [".".join(kept)]


def assembled(changes, platform):
    """The positions of those changes that ptxas takes with the words in some order."""
    probes = [Probe(record, record.native) for record, _ in changes]
    module = checking_module(probes, TARGET, platform.newest_ptx)
    lines, start = module.text.split("\n"), min(module.probes_by_line) - 1
    head, tail = lines[:start], lines[start + len(probes) :]
    left = [
        (position, probe.text.replace(probe.record.opcode, opcode))
        for position, probe in enumerate(probes)
        for opcode in changes[position][1]
    ]
    while True:
        text = "\n".join([*head, *(line for _, line in left), *tail])
        if (assembly := Ptxas(real_ptxas()).assemble(text, TARGET)).cubin:
            return {position for position, _ in left}
        assert assembly.errors, assembly.log
        left = [each for line, each in enumerate(left, start + 1) if line not in assembly.errors]


def is_same(record, opcodes, platform):
    return platform.spelling(opcodes[0]) == platform.spelling(record.opcode)


def wrongly_found(catalog, platform):
    changes = [
        (record, opcodes)
        for record in samples(catalog)
        for respell in (with_other_defaults, with_synonyms)
        for opcodes in respell(record.opcode.split("."), platform)
        if is_same(record, opcodes, platform)
    ]
    assert len(changes) > 100
    taken = assembled(changes, platform)
    return [opcodes[-1] for at, (_, opcodes) in enumerate(changes) if at not in taken]


def test_ptxas_takes_each_spelling_that_finds_a_form(catalog):
    assert wrongly_found(catalog, catalog.platform) == []


def test_without_the_exceptions_some_would_be_refused(catalog):
    shorthands = {
        mnemonic: [each._replace(is_paired=False) for each in rows]
        for mnemonic, rows in catalog.platform.shorthands.items()
    }
    lax = replace(catalog.platform, not_synonyms={}, shorthands=shorthands)
    assert {"mbarrier.arrive.b64.release", "st.bulk.shared"} <= {*wrongly_found(catalog, lax)}


def test_ptxas_refuses_each_synonym_that_finds_nothing(catalog):
    platform = catalog.platform
    changes = [
        (record, opcodes)
        for record in samples(catalog)
        for opcodes in with_synonyms(record.opcode.split("."), platform)
        if not is_same(record, opcodes, platform)
    ]
    assert len(changes) > 20
    assert [changes[at][1][0] for at in assembled(changes, platform)] == []


@pytest.mark.parametrize(
    ("opcode", "why"),
    [
        ("mbarrier.arrive.release.b64", ".release needs .cta or .cluster"),
        ("mbarrier.try_wait.parity.relaxed.b64", ".relaxed needs .cta or .cluster"),
        ("multimem.red.sys.global.add.u32", ".sys needs .relaxed or .release"),
    ],
)
def test_half_of_a_pair_of_defaults_names_the_other_half(opcode, why):
    result = run(ROOT, "resolve", opcode, "--target", "sm_90")
    assert result.exit_code == 1
    assert why in result.stderr
