"""A shard's prose, and a project's own names, in C++, Rust, Markdown and on the site."""

import json

import pytest
from markdown_it import MarkdownIt

from support import cuda, rust
from support.browser import offline_page
from support.errors import succeeded
from support.projects import run, write_overlay

PROSE = {
    "comment": "Ends */ a /* comment, \"quotes\" 'too', {braces} and {{more}} %0 $1 #error no",
    "markup": "<script>window.broken = 1</script> <img src=x onerror=window.broken=1> &amp; | b",
    "markdown": "# [link](http://a.example) *star* _under_ ~~gone~~ ``` [Missing] x `",
    "lines": "First\n#error second\r\n```\ncompile_error!();\n```",
    "backslash": "Ends in a backslash \\",
    "trigraph": "Ends in a trigraph ??/",
    "wrapped": "word " * 18 + "- 1. > # " * 20 + "a\\ " * 60 + "end",
}
NAMES = '[names]\nrust_crate = "acme"\ncpp_namespace = "acme"\npython_package = "acme"\n'


def as_one_line(text):
    return " ".join(text.split())


@pytest.fixture
def output(tmp_path, unproved):
    root = tmp_path / "project"
    write_overlay(root, ["prose.toml"])
    with (root / "overlay/overlay.toml").open("a") as overlay:
        overlay.write(NAMES)
    shard = 'schema = 1\nfamily = "prose"\n'
    for number, (name, text) in enumerate(PROSE.items()):
        literal = json.dumps(text)
        shard += (
            f'[[form]]\nopcode = "add.s32"\nsuffix = "_{name}"\nproduct_count = 1\nresult = "s32"\n'
            f'arguments = ["a: s32"]\noperands = "result, a, {number}"\ngate = "everywhere"\n'
            f'effects = ["volatile"]\nsummary = {literal}\nunsafe = {literal}\n'
        )
    (root / "overlay/prose.toml").write_text(shard)
    succeeded(run(root, "generate", "--emit", "cuda,rust,docs"))
    return root / "generated"


def test_in_cpp(output):
    calls = "".join(f"*p = acme::add_s32_{name}(*p);" for name in PROSE)
    source = f'#include <acme.cuh>\nextern "C" __global__ void kernel(int* p) {{ {calls} }}'
    assert cuda.cubin(source, "sm_80", output / "cuda/include")


def test_in_rust(output):
    crate = output / "rust"
    for result in (
        rust.cargo(crate, "fmt", "--check"),
        rust.cargo(crate, "clippy", "--offline", "--", "-Dwarnings"),
        rust.cargo(crate, "doc", "--offline", RUSTDOCFLAGS="-Dwarnings"),
    ):
        assert result.returncode == 0, result.stdout + result.stderr
    page = next(crate.glob("target/doc/acme/*/fn.add_s32_markup.html")).read_text()
    assert "&lt;script&gt;window.broken" in page
    assert "<script>window.broken" not in page


def test_in_markdown(output):
    tokens = MarkdownIt("js-default", {"html": True}).parse(
        (output / "docs/families/prose.md").read_text()
    )
    inline = [child for token in tokens for child in token.children or ()]
    text = "".join(child.content for child in inline if child.type == "text")
    assert [name for name, prose in PROSE.items() if text.count(as_one_line(prose)) != 2] == []
    assert not [child for child in inline if child.type == "html_inline"]


def test_on_the_site(output):
    with offline_page() as page:
        for name, prose in PROSE.items():
            page.goto("about:blank")
            page.goto(f"{(output / 'docs/index.html').as_uri()}#add_s32_{name}")
            assert page.inner_text("#meaning") == as_one_line(prose)
            assert page.evaluate("window.broken") is None
