"""`list` in people's own words."""

import json
import re

import pytest

from catalog_gen.project import filters
from support.errors import rules, succeeded
from support.projects import run


def listed(root, *words):
    return [row["id"] for row in json.loads(succeeded(run(root, "list", *words, "--json")))]


@pytest.mark.parametrize(
    ("words", "family"),
    [
        (["Shuffle"], "warp"),
        (["tensor", "cores", "int8"], "mma_integer"),
        (["tensor core", "type=bfloat"], "mma_float"),
        (["fp16"], "float_conversion"),
        (["nvfp4"], "narrow_conversion"),
        (["tma", "load"], "tensor_copy"),
        (["__syncthreads"], "barrier"),
    ],
)
def test_the_obvious_family_comes_first(project, words, family):
    assert project.listed(words)[0].family == family


@pytest.mark.parametrize("text", ["f32 to f16", "fp16 from float", "convert fp32 -> half"])
def test_a_direction_holds(catalog, text):
    found = filters.filtered(catalog, [text])
    assert found[0].id == "cvt_rn_f16_f32"
    assert {(r.axes["src"], r.axes["dst"]) for r in found} == {("f32", "f16"), ("f32", "f16x2")}


def test_a_word_still_finds_what_it_found_as_text_or_as_an_alias(catalog):
    assert {r.id for r in catalog.intrinsics if "tma" in r.id} < {
        r.id for r in filters.filtered(catalog, ["tma"])
    }
    assert filters.filtered(catalog, ["int8"]) == filters.filtered(catalog, ["type=s8"])


def test_every_bundled_pattern_matches_something(catalog):
    names = "\n".join(["", *catalog.by_id, *catalog.families, ""])
    patterns = {
        pattern for each in catalog.platform.vocabulary.phrases.values() for pattern in each
    }
    expressions = [f"\n{p}\n".replace("*", ".*").replace("?", ".") for p in patterns]
    assert [e for e in expressions if not re.search(e.removeprefix("\n.*"), names)] == []


def test_a_catalog_without_words_takes_the_bundled_ones(small):
    (small / "catalog/words.toml").unlink()
    assert len(listed(small, "bf16", "to", "fp8")) == 4


@pytest.mark.parametrize("key", ["crush | fp8", "fp8", "squeeze | fp8"])
def test_a_projects_phrase_wins_wherever_it_sorts_among_the_bundled_ones(small, key):
    phrases = f'schema = 1\n[phrases]\n"{key}" = ["*_relu_e5m2x2_f32"]\n'
    (small / "catalog/words.toml").write_text(phrases)
    (small / "catalog/gates.toml").unlink()  # Only a partial catalog/ adds to the bundled phrases.
    assert listed(small, "fp8") == ["cvt_rn_satfinite_relu_e5m2x2_f32"]


def test_a_project_has_its_own_words(small):
    words = small / "catalog/words.toml"
    words.write_text('schema = 1\n[phrases]\n"squeeze | fp8" = ["*_relu_e5m2x2_f32"]\n')
    assert listed(small, "squeeze") == listed(small, "fp8") == ["cvt_rn_satfinite_relu_e5m2x2_f32"]
    words.write_text('schema = 1\n[phrases]\nsqueeze = ["cvt.[a"]\n')
    result = run(small, "list", "squeeze")
    assert rules(result) == ["invalid-value"]
    assert "catalog/words.toml:3" in result.stderr
