"""Input past a stated limit is refused before the work that it asks for."""

import pytest

from catalog_gen.admit.axes import Axes
from catalog_gen.admit.record import RecordBuilder
from support.errors import rules
from support.ledgers import write_shard, write_synthetic
from support.projects import edit, run


@pytest.fixture
def unexpanded(monkeypatch):
    monkeypatch.setattr(Axes, "product", lambda self: pytest.fail("the axes were expanded"))


def add_axes(shard, **sizes):
    axes = "".join(f"{name} = {list(range(size))}, " for name, size in sizes.items())
    edit(shard, "axes = { ", f"axes = {{ {axes}")


def test_a_billion_variants(tmp_path, unexpanded):
    write_synthetic(tmp_path, add=range(1000))
    add_axes(tmp_path / "overlay/add.toml", x=1000, y=1000)
    result = run(tmp_path, "generate")
    assert rules(result) == ["too-many-variants"]
    assert "1,000,000,000 variants" in result.stderr


def test_too_many_in_all_though_no_form_has_too_many(tmp_path, unexpanded):
    write_synthetic(tmp_path, add=range(1000), sub=range(1000))
    for shard in (tmp_path / "overlay/add.toml", tmp_path / "overlay/sub.toml"):
        add_axes(shard, x=60)
        edit(shard, "product_count = 1000", "product_count = 60000")
    assert rules(run(tmp_path, "generate")) == ["too-many-variants"]


def test_an_axis_that_repeats_a_large_set(tmp_path, unexpanded):
    write_synthetic(tmp_path, add=[1])
    write_shard(tmp_path, "add", ["@big"] * 10_000)
    edit(tmp_path / "overlay/add.toml", "[[form]]", f"sets.big = {list(range(10_000))}\n[[form]]")
    assert rules(run(tmp_path, "generate")) == ["too-many-variants"]


def test_a_miscounted_form_is_not_built_in_full(tmp_path, monkeypatch):
    built = []
    monkeypatch.setattr(RecordBuilder, "build", lambda *arguments: built.append(arguments))
    write_synthetic(tmp_path, add=range(100))
    add_axes(tmp_path / "overlay/add.toml", x=100)
    assert rules(run(tmp_path, "generate")) == ["wrong-product-count"]
    assert 0 < len(built) <= 1000


@pytest.mark.parametrize("depth", [17, 990, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ("{a=", "}")])
def test_deep_nesting(tmp_path, depth, opening, closing):
    write_synthetic(tmp_path, add=[1])
    edit(tmp_path / "overlay/add.toml", '"everywhere"', f"{opening * depth}1{closing * depth}")
    assert rules(run(tmp_path, "generate")) == ["too-deep"]


def test_forms_are_not_tried_without_end(tmp_path):
    write_synthetic(tmp_path, add=[1])
    with (tmp_path / "overlay/add.toml").open("a") as shard:
        shard.write('[[form]]\nopcode = "trap"\ngate = "nowhere"\n' * 1000)
    assert rules(run(tmp_path, "generate")) == ["unknown-gate"] * 200
