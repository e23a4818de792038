"""Searching and filtering on the site, held to the commands' own answers."""

import random
import re

import pytest

from catalog_gen.evidence.observations import Level
from catalog_gen.evidence.releases.stored import findings_of
from catalog_gen.gates.graph import GateGraph
from catalog_gen.gates.installed import toolkits
from catalog_gen.gates.resolve import Refusal, Request, resolve
from catalog_gen.gates.spellings import spell
from catalog_gen.model import PtxVersion
from catalog_gen.project import filters, lookup
from catalog_gen.project.toolkits import held_to_evidence
from support.batches import BF16_PACKS
from support.pasted import OPERANDS_THAT_CHOOSE, PASTED_PACKS
from support.routes import route_for

PACK = BF16_PACKS[0]
TMA_LOAD = "cp_async_bulk_tensor_1d_shared_cta_global_tile_mbarrier_complete_tx_bytes"
ACQUIRE = "ld_acquire_gpu_global_u32"
FOUND = "q => search({ q }).found.map(each => each.id)"


def test_the_site_derives_every_name(catalog, site):
    assert set(site.visit().evaluate(FOUND, "")) == catalog.by_id.keys()
    assert site.count == len(catalog.intrinsics)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("shuffle", "shfl_sync_up_b32"),
        ("Tensor Cores int8", "mma_sync_aligned_m8n8k16_row_col_s32_s8_s8_s32"),
        ("fp16", "cvt_rn_f16_f32"),
        ("nvfp4", "cvt_rn_satfinite_e2m1x2_f32"),
        ("tma load", TMA_LOAD),
        ("f32 to f16", "cvt_rn_f16_f32"),
        ("f16 -> f32", "cvt_f32_f16"),
        ("__syncthreads();", "bar_sync"),
        ("__float2half_rn(x)", "cvt_rn_f16_f32"),
        ("async copy", "cp_async_ca_shared_global"),
        ("128-bit load", "ld_global_v4_b32"),
        ("cp.async", "cp_async_commit_group"),
        ("I1030", PACK),
        ("add.rn.sat.ftz.f32", "add_rn_ftz_sat_f32"),
        ("cvt*e2m1x?_f32", "cvt_rn_satfinite_e2m1x2_f32"),
        ("bfloat ld global", "ld_global_b16_as_bf16"),
        ("ld acquire gpu global u32", ACQUIRE),
        ("ld.acquire.gpu.global", "ld_acquire_gpu_global_b8"),
        ("tensor core fp8 rtx 4090", "mma_sync_aligned_m16n8k16_row_col_f16_e4m3_e4m3_f16"),
        (f"ptx_intrinsics::portable::{PACK}", PACK),
        ("x = ptx::ld_global_u32<q::acquire, q::gpu>(flag);", ACQUIRE),
        ('ptx.ld_global_u32(address, order="acquire", scope="gpu")', ACQUIRE),
        ("qualified!([acquire, gpu] ld_global_u32(flag))", ACQUIRE),
        ("__ptx_intrinsics_abi_v1_i1030", PACK),
        ("cuda::ptx::mbarrier_init", "mbarrier_init_b64"),
        ("shfl.sync %0, %1, 1, 31, -1;", "shfl_sync_up_b32"),
    ],
)
def test_the_obvious_answer_comes_first(site, query, first):
    site.visit()
    assert site.search(query)[0] == first


@pytest.mark.parametrize(
    "query", ["shuffle", "tensor core int8", "nvfp4", "tma store", "f32 to f16", "fp8 from half"]
)
def test_words_mean_what_they_do_to_list(catalog, site, query):
    listed = {record.id for record in filters.filtered(catalog, [query])}
    found = set(site.visit().evaluate(FOUND, query))
    # The site also reads summaries.
    by_summary = {n for n in found if query.split()[-1] in catalog.by_id[n].summary.lower()}
    assert listed <= found <= listed | by_summary
    assert " to " not in query or listed == found


def test_a_slip_or_half_a_word_is_answered_and_the_guess_is_shown(site):
    page = site.visit()
    for typed, meant in [("shufle", "shuffle"), ("warp shuff", "warp shuffle")]:
        assert site.search(typed)
        assert page.inner_text("#advice code") == meant
    assert site.search("cvt.rn.satfinite.e4m3x3.f32") == []
    assert "Nothing matches" in page.inner_text("#advice")


def test_what_is_no_word_or_no_opcode_finds_nothing(site):
    page = site.visit()
    for text in ["é", "转换", "...", "::", "red.acquire.gpu.global.add.u32"]:
        assert page.evaluate(FOUND, text) == []


def test_no_question_runs_away(site):
    """Each would take minutes if it were matched by backtracking, or tried word by word."""
    page = site.visit()
    for text in [
        "*?" * 40 + "qq",
        "*a" * 60 + "?q",
        "ld.qq" + ".acquire.gpu" * 5000,
        '"{(qq' * 9000,
    ]:
        assert page.evaluate(FOUND, text) == []
    assert page.evaluate(FOUND, "constructor.__proto__") == []


def reordered(opcode, platform, seeded):
    first, *words = opcode.split(".")
    fixed = platform.types.keys() | platform.layouts | platform.spaces.keys()
    free = [word for word in words if word.lower() not in fixed]
    seeded.shuffle(free)
    return ".".join([first, *(word for word in words if word.lower() in fixed), *free])


def names_and_statements(catalog):
    """Of each family: right ones in many shapes, and nearly right ones."""
    platform, seeded = catalog.platform, random.Random(0)
    defaults = sorted(
        {w for each in platform.shorthands.values() for s in each for w in s.defaults}
    )
    for records in catalog.families.values():
        for base in seeded.sample(records, min(len(records), 7)):
            words = {name: seeded.choice(["", *values]) for name, values in base.qualifiers.each}
            unruly = spell(base, {name: word for name, word in words.items() if word}, platform)
            record = spell(base, seeded.choice(base.qualifiers.legal), platform)
            text = re.sub(r"\$(\d+)", r"%\1", record.native.asm.text.replace("%", "%%"))
            yield from (record.id, unruly.id, unruly.opcode, base.abi_id, f"{record.opcode};")
            yield f'asm volatile("{text}" : "=r"(x) : "l"(p) : "memory");'
            yield record.native.asm.text
            yield reordered(record.opcode, platform, seeded).upper()
            yield record.opcode.replace(".shared.", ".shared::cta.").replace("bar.", "bar.cta.")
            if not record.is_composite:
                yield f"{record.opcode}.{seeded.choice(defaults)}"
            yield record.opcode.rpartition(".")[0]


RESPELLINGS = [
    *("mbarrier.arrive.release.b64", "mbarrier.arrive.relaxed.b64", "mbarrier.arrive.cta.b64"),
    *("mbarrier.arrive.release.cta.b64", "mbarrier.arrive.relaxed.cta.shared.b64"),
    *("st.bulk.shared", "st.bulk.shared::cta", "cp.async.bulk.global.shared::cta.bulk_group"),
    *("bar.warp.sync", "barrier.warp.sync.aligned", "bar.cluster.arrive"),
]


def test_lookup_agrees_with_resolve(catalog, site):
    pasted = [*PASTED_PACKS, *(text for text, _ in OPERANDS_THAT_CHOOSE), *RESPELLINGS]
    texts = [text for text in dict.fromkeys([*pasted, *names_and_statements(catalog)]) if text]
    ours = site.visit().evaluate(
        """texts => texts.map(text => {
            const [first] = lookUp(text);
            const route = first?.routes[0];
            return route ? [first.id, catalog.platform.gates[route.gate].floors] : null;
        })""",
        texts,
    )
    wrong, resolved = {}, 0
    for text, answer in zip(texts, ours, strict=True):
        if record := lookup.get(catalog, text):
            floors = {name: str(ptx) for name, ptx in record.routes[0].gate.floors.items()}
            resolved += 1
            if answer is None or answer[0] != record.id or (record.base and answer[1] != floors):
                wrong[text] = answer and answer[0], record.id
        # Where `resolve` asks which form is meant, the site lists them.
        elif answer and re.fullmatch(r"[\w.:]+", text) and not lookup.forms(catalog, text):
            wrong[text] = answer[0], None
    assert wrong == {}
    assert 1500 < resolved < len(texts) - 300


def test_a_pasted_block_keeps_what_follows_its_comments(site):
    page = site.visit()
    page.evaluate("navigator.clipboard.writeText('// Halve it.\\nabs.f32 %0, %1;\\n')")
    page.press("[name=q]", "Control+v")
    assert site.listed[0] == "abs_f32"


def test_the_list_grows_as_it_is_scrolled(site):
    page = site.visit("?q=cvt")
    first = len(site.listed)
    page.evaluate("document.getElementById('more').scrollIntoView()")
    page.wait_for_function(f"document.getElementById('rows').children.length > {first}")
    assert len(set(site.listed)) == len(site.listed)


@pytest.mark.parametrize(
    ("choice", "target", "tool", "version"),
    [
        ("sm_89", "sm_89", "ptx", "8.0"),
        ("H100", "sm_90a", "cuda", "12.4"),
        ("Ada", "sm_89", "cuda", "12.0"),
    ],
)
def test_hardware_filters_agree_with_resolve(project, catalog, site, choice, target, tool, version):
    page = site.visit()
    page.select_option("[name=target]", choice)
    page.select_option(f"[name={tool}]", version)
    graph = GateGraph(catalog.platform)
    toolkit = toolkits(catalog.platform)[version] if tool == "cuda" else None
    ptx = toolkit.ptx if toolkit else PtxVersion.parse(version)
    routes = [route_for(catalog, record, target, ptx) for record in catalog.intrinsics]
    for n, record in enumerate(catalog.intrinsics):
        if routes[n] and findings_of(project.evidence.store, record).differences:
            request = Request(target, ptx, portable=True, cuda=toolkit)
            answer = held_to_evidence(project, record, resolve(graph, record, request), request)
            routes[n] = None if isinstance(answer, Refusal) else routes[n]
    statuses = [("native" if r.is_native else "fallback") if r else "refused" for r in routes]
    for status in ("native", "fallback", "refused"):
        page.select_option("[name=route]", status)
        assert site.count == statuses.count(status) > 0


def test_a_fallback_that_ran_does_not_count_for_its_instruction(project, catalog, site):
    ran = [
        r
        for r in catalog.families["packed_conversion"]
        if Level.EXECUTED in project.evidence.levels(r)
    ]
    page = site.visit("?family=packed_conversion")
    page.select_option("[name=evidence]", label="Ran on a GPU")
    assert site.listed == [record.id for record in ran]
    assert ran and PACK not in site.listed
    page.select_option("[name=target]", "H100")
    assert PACK in site.listed


def test_a_family_can_be_picked_from_the_results_and_hidden_results_are_counted(site):
    page = site.visit("?q=tensor+core+int8")
    page.click("#families >> text=wgmma")
    assert {name.split("_")[0] for name in site.listed} == {"wgmma"}
    page.select_option("[name=target]", "T4")
    assert site.listed == []
    page.click("text=Clear the filters")
    assert site.place == "?q=tensor+core+int8"


def test_a_named_instruction_is_listed_even_if_the_gpu_lacks_it(site):
    page = site.visit("?target=A100&q=griddepcontrol.wait")
    assert site.listed == ["griddepcontrol_wait"]
    assert page.get_attribute("#rows .strip", "title") == "Not on A100"
