"""An intrinsic's page, and moving about the site."""

import re
import shutil

import pytest

from support.batches import BF16_PACKS
from support.browser import PHONE, TABLET, WIDE, Site
from support.outputs import emit_selection
from support.pasted import OPERANDS_THAT_CHOOSE
from support.projects import ROOT

PACK = BF16_PACKS[0]
PRODUCT = "mma_sync_aligned_m16n8k32_row_col_s32_u8_u8_s32"
SPARSE = "mma_sp_sync_aligned_m16n8k16_row_col_f16_f16_f16_f16"
WIDEST = "wgmma_mma_async_sync_aligned_m64n64k16_f32_f16_f16"
TMA_LOAD = "cp_async_bulk_tensor_5d_shared_cluster_global_tile_mbarrier_complete_tx_bytes"
AXE = ROOT / ".venv-axe/node_modules/axe-core/axe.min.js"


def test_a_page_says_what_it_is_where_it_runs_and_what_that_rests_on(site):
    page = site.visit("#i1030")
    assert site.opened == PACK
    for part, texts in {
        "meaning": ["Converts bf16x2 to e4m3x2"],
        "arguments": ["lane 1 · 31:16", "8 exponent and 7 mantissa bits"],
        "routes": ["PTX 9.1", "CUDA 13.1, LLVM 23", "Fallback"],
        "evidence": ["ptxas 13.4", "No GPU has run it"],
    }.items():
        assert [text for text in texts if text not in page.inner_text(f"#{part}")] == []
    titles = page.locator(".targets .mark").evaluate_all("all => all.map(each => each.title)")
    assert {"sm_120a: native from PTX 9.1", "sm_120: fallback from PTX 8.7"} <= set(titles)


@pytest.mark.parametrize(
    ("filters", "verdict", "is_portable"),
    [
        ("target=rtx5090", "Native on RTX 5090. Compile for sm_120f, from CUDA 13.1", False),
        ("target=sm_120", "The instruction needs sm_120f", True),
        ("target=B200&cuda=12.8", "Fallback on B200 with CUDA 12.8.", True),
        ("target=B200&cuda=12.4", "Not on B200 with CUDA 12.4.", False),
    ],
)
def test_the_verdict_and_the_call_follow_the_hardware(site, filters, verdict, is_portable):
    page = site.visit(f"?{filters}#{PACK}")
    assert verdict in page.inner_text("#verdict")
    assert ("portable::" in page.inner_text("#code")) == is_portable


def test_a_known_fault_is_shown_to_those_who_can_meet_it(site):
    shown = {
        filters: "Known fault: ptxas 12.0 to 13.0"
        in site.visit(f"?{filters}#add_s16x2").inner_text("#page")
        for filters in ("", "target=H100&cuda=12.4", "target=H100&cuda=13.1", "target=A100")
    }
    assert list(shown.values()) == [True, True, False, False]


def test_a_dropped_or_renamed_target_names_the_releases_that_have_it(site):
    verdict = site.visit("?target=V100&cuda=13.0#abs_f32").inner_text("#verdict")
    assert re.search(r"Not on V100 with CUDA 13.0. .* needs sm_70, from CUDA \S+ to 12.9", verdict)
    verdict = site.visit("?target=sm_110a&cuda=12.9#abs_f32").inner_text("#verdict")
    assert "needs sm_101" in verdict


def test_copying_gives_the_code_of_the_chosen_language_and_route(site):
    page = site.visit(f"#{PACK}")
    page.get_by_label("Triton").check()
    page.get_by_label("Portable").check()
    page.get_by_label("Copy the code").click()
    page.wait_for_selector("button >> text=Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == page.text_content("#code")
    assert "import ptx_intrinsics.triton.portable as ptx" in copied
    site.visit("?lang=triton#bar_sync")
    assert "Not in Triton: threads must run it together" in page.inner_text("#call")


def test_the_gate_and_the_code_follow_the_qualifiers(site):
    page = site.visit("?target=A100&lang=numba#ld_global_u32")
    page.select_option("#qualifier-order", "acquire")
    assert ".acquire needs .cta" in page.inner_text("#qualifiers [role=alert]")
    assert not page.locator("#code").count()
    page.focus("#qualifier-scope")
    page.select_option("#qualifier-scope", "cluster")
    assert site.place.endswith("#ld_acquire_cluster_global_u32")
    assert page.evaluate("document.activeElement.id") == "qualifier-scope"
    for part, text in {
        "ptx": "ld.acquire.cluster.global.u32 result, [address]",
        "verdict": "Not on A100. Native from sm_90.",
        "routes": "PTX 7.8 on sm_90 or newer",
        "code": 'ld_global_u32(address, order="acquire", scope="cluster")',
        "arguments": "writes memory",
    }.items():
        assert text in page.inner_text(f"#{part}")


def test_arguments_have_their_notes(catalog, site):
    notes = catalog.by_id["shfl_sync_up_b32"].notes
    shown = site.visit("#shfl_sync_up_b32").inner_text("#arguments")
    assert notes
    assert [text for _, text in notes if text.replace("`", "") not in shown] == []


@pytest.mark.parametrize(
    ("name", "matrix", "selector"),
    [(PRODUCT, "b", 0), (SPARSE, "metadata", 0), (SPARSE, "metadata", 3)],
)
def test_a_fragment_is_drawn_as_the_model_lays_it_out(catalog, site, name, matrix, selector):
    page = site.visit(f"#{name}")
    page.check(f"#matrix-{matrix}")
    if selector:
        page.check(f"#selector-{selector}")
    fragment = catalog.by_id[name].product.fragments[matrix]
    rows, columns = range(fragment.rows), range(fragment.columns)
    cells = ["{}:{}".format(*fragment.holder(r, c, selector)) for r in rows for c in columns]
    assert page.locator(".fragment tbody td").all_text_contents() == cells
    assert page.locator(".fragment th").all_text_contents() == list(map(str, [*columns, *rows]))


def test_pages_of_every_kind_are_whole_and_composites_say_what_they_are(catalog, site):
    records = [r for each in catalog.families.values() for r in each[:: len(each) // 3 + 1]]
    texts = site.visit("?target=Blackwell").evaluate(
        """ids => ids.map(id => pageParts(byName().get(id), shown.view))
            .map(parts => element("div", {}, parts).textContent)""",
        [record.id for record in records],
    )
    for record, text in zip(records, texts, strict=True):
        assert ("not a PTX instruction" in text) == record.is_composite
        assert ("It is generated on demand" in text) == record.on_demand
        assert not re.search(r"[(:] ?undefined|\[object|\$\d", text), record.id


def test_back_and_forward_restore_each_view(site):
    page = site.visit()
    page.locator("[name=q]").press_sequentially("elect")
    page.click("#rows a")
    site.search("popcount")
    page.select_option("[name=target]", "T4")
    steps = [
        ("?q=popcount#elect_sync", "popcount", "popc_b32", "elect_sync"),
        ("?q=elect#elect_sync", "elect", "elect_sync", "elect_sync"),
        ("?q=elect", "elect", "elect_sync", ""),
        ("", "", PACK, ""),
    ]
    for move, wanted in [*((page.go_back, step) for step in steps), (page.go_forward, steps[2])]:
        move()
        assert (site.place, page.input_value("[name=q]"), site.listed[0], site.opened) == wanted
        assert page.input_value("[name=target]") == ""


def test_a_reload_restores_all_that_was_chosen(site):
    page = site.visit(f"?q=sparsity#{SPARSE}")
    for name, value in {"target": "RTX 4090", "cuda": "12.4", "evidence": "executed"}.items():
        page.select_option(f"[name={name}]", value)
    for tab in ("lang-rust", "matrix-metadata", "selector-2"):
        page.check(f"#{tab}")
    before = page.inner_text("#heading"), site.listed[:10], page.inner_text("#page")
    site.load(site.place)
    assert (page.inner_text("#heading"), site.listed[:10], page.inner_text("#page")) == before
    assert page.is_checked("#selector-2")


def test_the_address_follows_typing_at_a_pause_and_before_a_link_is_taken(site):
    page = site.visit()
    page.locator("[name=q]").press_sequentially("pop")
    page.wait_for_function("location.search === '?q=pop'")
    page.evaluate(
        """() => {
            document.execCommand("insertText", false, "count");
            document.querySelector("#rows a").click();
        }"""
    )
    page.wait_for_selector("#page h2")
    assert (site.place, page.input_value("[name=q]")) == ("?q=popcount#popc_b32", "popcount")


def test_a_family_is_read_only_when_a_page_or_pasted_operands_need_it(site):
    read = "[...detailTables.keys()]"
    page = site.load("?q=shuffle&evidence=executed&target=H100")
    assert page.evaluate(read) == []
    page.click("#rows a")
    page.wait_for_selector("#code")
    assert page.evaluate(read) == ["warp"]
    statement, meant = OPERANDS_THAT_CHOOSE[1]
    page = site.load()
    page.fill("[name=q]", statement)
    page.keyboard.press("Enter")
    assert page.inner_text("#page h2") == meant
    assert len(page.evaluate(read)) == 1


def test_a_missing_file_is_named_and_the_search_goes_on(site, generated, tmp_path):
    shutil.copytree(generated("docs"), tmp_path / "docs", ignore=shutil.ignore_patterns("families"))
    broken = Site(site.page.context.browser.new_page(offline=True), tmp_path / "docs")
    page = broken.load("#shfl_sync_up_b32")
    assert "site/families/warp.js could not be read" in page.inner_text("#problems")
    assert broken.search("popcount")[0] == "popc_b32"
    page.close()


def test_a_link_of_the_first_release_still_works(site):
    filters = "family=packed_conversion&target=sm_120a&ptx=9.0&route=fallback"
    page = site.visit(f"?q=cvt+rn+satfinite&{filters}#i1030")
    assert (sorted(site.listed), site.opened) == (sorted(BF16_PACKS), PACK)
    assert not page.is_visible("#problems")


def test_what_is_wrong_in_a_link_is_named_and_the_rest_is_kept(site):
    page = site.visit(f"?target=sm_999&famly=warp&route=NATIVE&lang=<b>#{PACK}?matrix=a")
    wrong = ["target=sm_999", "famly=warp", "lang=<b>", "matrix=a"]
    assert page.locator("#problems code").all_inner_texts() == wrong
    assert site.place == f"?route=native#{PACK}"
    assert "No intrinsic is called %E0%" in site.visit("#%25E0%").inner_text("#page")


def test_the_keyboard_alone_finds_opens_and_closes(site):
    page = site.visit("?q=warp")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("(e => e.hash || e.name || e.id || e.tagName)(document.activeElement)")

    page.focus("[name=family]")
    assert press("/") == "q"
    page.keyboard.type("shuffle")
    second = site.listed[1]
    assert press("ArrowDown", "ArrowDown") == f"#{second}"
    assert (press("Enter"), site.opened) == ("H2", second)
    assert (press("Escape"), site.opened) == (f"#{second}", "")
    assert press("Enter", "Shift+Tab") == "close"
    # However long the list is, it is one stop between the filters and the page.
    assert press("Shift+Tab") == f"#{second}"
    assert press("Shift+Tab") == "family"
    assert (press("/", "Enter"), site.opened) == ("H2", site.listed[0])


@pytest.mark.parametrize("size", [TABLET, PHONE])
def test_searching_uncovers_the_list_on_a_narrow_screen(site, size):
    page = site.visit(f"#{PACK}", size)
    assert not page.is_visible("#rows")
    site.search("shuffle")
    assert (page.is_visible("#rows"), site.opened) == (True, "")
    page.go_back()
    assert site.opened == PACK


@pytest.mark.parametrize("size", [WIDE, PHONE])
def test_nothing_is_wider_than_the_screen(site, size):
    for place in ["?q=tma", f"#{TMA_LOAD}", f"#{WIDEST}?matrix=d", "#?guide=evidence"]:
        page = site.visit(place, size)
        too_wide = page.evaluate(
            """[...document.querySelectorAll("html, header, #results, #detail")]
                .filter(each => each.scrollWidth > Math.min(each.clientWidth, innerWidth))
                .map(each => each.id || each.tagName)"""
        )
        assert too_wide == [], place


def test_a_phone_reaches_the_filters(site):
    page = site.visit("", PHONE)
    assert not page.is_visible("[name=target]")
    page.click("#toggle")
    page.select_option("[name=target]", "T4")
    assert page.inner_text("#rows .reach") == "Fallback on T4"


@pytest.mark.parametrize(
    ("place", "size", "scheme"),
    [
        ("?q=nvfp4&target=H100&bad=1", WIDE, "light"),
        (f"?q={PACK}#{PACK}", WIDE, "dark"),
        (f"#{SPARSE}?matrix=metadata", PHONE, "light"),
        ("#ld_acquire_global_u32", PHONE, "dark"),
    ],
)
def test_axe_finds_no_fault(site, place, size, scheme):
    if not AXE.exists():
        pytest.skip("needs axe-core: run `make .venv-axe`")
    page = site.visit(place, size)
    page.emulate_media(color_scheme=scheme)
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=AXE)
    found = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")["violations"]
    assert {fault["id"]: [node["target"] for node in fault["nodes"][:3]] for fault in found} == {}


def test_a_selection_has_a_site_of_its_own(project, site, tmp_path):
    flat = "ld_acquire_cluster_global_u32"
    selection = Site(site.page, emit_selection(project, tmp_path, "docs", [flat, "abs.f32"]))
    page = selection.visit("?q=load")
    page.click("#rows a")
    assert (selection.listed, selection.opened) == ([flat], flat)
    assert f"ptx::{flat}(address)" in page.inner_text("#code")
