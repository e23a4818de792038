"""Which routes this catalog's conversions have, and how they are shown."""

import json

import pytest

from catalog_gen.evidence.observations import Level
from catalog_gen.gates.picture import Node, digraph, route_node
from catalog_gen.model import PtxVersion
from catalog_gen.project import lookup
from catalog_gen.semantics.conversion import conversion_of
from support.errors import rules, succeeded
from support.projects import ROOT, run
from support.routes import portable_floors, route_for

PACK = "cvt_rn_satfinite_e4m3x2_bf16x2"
PAIR = "cvt_rn_satfinite_e4m3x2_f32"
# Every language repeats this text.
TEXT_BUDGET = 850_000


@pytest.fixture(scope="module")
def fallbacks(catalog):
    return [(record, route) for record in catalog.intrinsics for route in record.fallbacks]


def test_every_modelled_conversion_has_a_route_on_every_target_and_version(catalog):
    firsts = {name: target.first_ptx for name, target in catalog.platform.targets.items()}
    conversions = [record for record in catalog.intrinsics if conversion_of(record)]
    assert (len(firsts), len(conversions)) == (33, 1270)
    for record in conversions:
        assert portable_floors(catalog, record) == firsts, record.id


def test_every_fallback_is_assembled_and_has_run_on_a_gpu(project, fallbacks):
    """But for a composite's route through an instruction that Hopper lacks."""
    lacking = []
    for record, route in fallbacks:
        can_run = "sm_90a" in route.gate.floors or not record.is_composite
        levels = set(project.evidence.levels(record, route))
        if Level.ASSEMBLED not in levels or (Level.EXECUTED in levels) != can_run:
            lacking.append(f"{record.id}@{route.name}")
    assert fallbacks
    assert lacking == [], "docs/fallbacks.md says how to record them"


def test_every_fallback_is_some_targets_choice(catalog, fallbacks):
    platform = catalog.platform
    pairs = [(target, ptx) for target in platform.targets for ptx in platform.versions_for(target)]
    for record, route in fallbacks:
        assert any(route_for(catalog, record, *pair) is route for pair in pairs), (
            record.id,
            route.name,
        )


def test_the_text_stays_small(fallbacks):
    assert sum(len(route.asm.text) for _, route in fallbacks) < TEXT_BUDGET


@pytest.mark.parametrize(
    ("name", "target", "ptx", "instruction"),
    [
        (PACK, "sm_120a", "9.1", "e4m3x2.bf16x2"),
        (PACK, "sm_120a", "9.0", "e4m3x2.f32"),
        (PACK, "sm_120", "9.4", "e4m3x2.f32"),
        (PACK, "sm_89", "8.1", "e4m3x2.f32"),
        (PACK, "sm_89", "8.0", "fma.rn.bf16x2"),
        (PACK, "sm_80", "9.4", "fma.rn.bf16x2"),
        (PACK, "sm_75", "6.3", "fma.rn.f32"),
        ("cvt.ftz.f32.bf16", "sm_80", "9.4", "mul.rn.ftz.f32"),
        ("cvt.rn.bf16.s64", "sm_80", "9.4", "cvt.rn.bf16.f32"),
        ("cvt.rn.satfinite.e2m3x2.f32", "sm_90", "7.8", "e4m3x2.f32"),
    ],
)
def test_each_tier_uses_what_it_has(catalog, name, target, ptx, instruction):
    route = route_for(catalog, lookup.find(catalog, name), target, PtxVersion.parse(ptx))
    assert instruction in route.asm.text


def test_the_graph_leads_from_a_fallback_to_what_it_uses(catalog):
    record = catalog.by_id[PACK]
    graph = digraph(catalog, [record])
    assert graph.has_edge(route_node(record, record.fallbacks[0]), Node("intrinsic", PAIR))


def test_strict_refuses_where_portable_falls_back():
    strict = run(ROOT, "resolve", PACK, "--target", "sm_90")
    assert rules(strict) == ["unsupported-target"]
    assert "--portable" in strict.stderr
    portable = succeeded(run(ROOT, "resolve", PACK, "--target", "sm_90", "--portable"))
    assert "fallback f32_pair_sm89 (3 instructions, executed)" in portable


def test_explain_and_the_tables_give_each_route_and_its_length(catalog, generated):
    explained = succeeded(run(ROOT, "explain", PACK))
    assert "Native: 1 instruction, unexecuted" in explained
    table = json.loads((generated("tables") / "lowering.json").read_text())
    row = next(row for row in table["intrinsics"] if row["id"] == PACK)
    for route, listed in zip(catalog.by_id[PACK].fallbacks, row["routes"][1:], strict=True):
        count = route.asm.instruction_count
        assert f"Fallback {route.name}: {count} instructions, executed" in explained
        assert (listed["asm"], listed["instructions"]) == (route.asm.text, count)
