"""Bundles, their runner and the import of results, with a stand-in for the GPU."""

import ast
import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from catalog_gen.project import Project
from catalog_gen.semantics import reference
from catalog_gen.shipped.runner import formats
from catalog_gen.shipped.runner.supervisor import CannotRun
from catalog_gen.toolchain import driver
from support.gpu import executed, play
from support.projects import ROOT, copy_small_project, edit, run

PACK = "cvt_rn_satfinite_e4m3x2_f16x2"
WIDEN = "cvt_rn_f16x2_e4m3x2"
OTHER = "cvt_rn_f16x2_e5m2x2"
ALL = {PACK, WIDEN, OTHER}
ONLY = [word for name in sorted(ALL) for word in ("--only", name)]
SHARD = "overlay/packed_conversion_fp8.toml"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A bundle, with the results of a run in which all went well."""
    folder = tmp_path_factory.mktemp("played")
    root = copy_small_project(folder / "project")
    assert run(root, "evidence", "bundle", folder / "bundle", *ONLY).exit_code == 0
    play(root, folder / "bundle")
    return folder / "bundle"


@pytest.fixture
def bundle(played, tmp_path):
    return shutil.copytree(played, tmp_path / "bundle")


@pytest.fixture
def results(bundle):
    return bundle / "results.json"


def rewrite(path, change, *, reseal=True):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(formats.sealed(document) if reseal else document))


def refused(root, results, rule):
    result = run(root, "evidence", "import", results)
    assert result.exit_code == 1
    assert f"error[{rule}]" in result.stderr
    return result.stderr


def flip(row):
    def fault(output):
        output[row] ^= 1
        return output

    return fault


def test_a_pass_is_recorded_and_names_the_gpu(small, results):
    assert executed(small) == set()
    result = run(small, "evidence", "import", results)
    assert (result.exit_code, result.stdout) == (0, "Stand-in GPU (sm_90): recorded 3, refused 0\n")
    assert executed(small) == ALL
    assert "Stand-in GPU" in run(small, "explain", WIDEN).stdout


def test_importing_twice_changes_nothing_even_after_windows_saved_the_file(small, results):
    run(small, "evidence", "import", results)
    file = small / "evidence/packed_conversion/runtime-stand-in-gpu.json"
    before = file.read_bytes()
    results.write_bytes(b"\xef\xbb\xbf" + results.read_bytes().replace(b"\n", b"\r\n"))
    assert run(small, "evidence", "import", results).exit_code == 0
    assert file.read_bytes() == before


def test_one_wrong_bit_is_shown_with_its_input_and_withdraws_an_earlier_pass(small, bundle):
    run(small, "evidence", "import", bundle / "results.json")
    message = refused(small, play(small, bundle, {WIDEN: flip(0x4038)}), "runtime-mismatch")
    assert "0x4038: got 0x40003C01, expected 0x40003C00" in message  # The lanes are 1.0 and 2.0.
    assert executed(small) == ALL - {WIDEN}


def test_a_kernel_that_writes_nothing_fails(small, bundle):
    faults = {PACK: lambda output: np.full(output.nbytes, formats.UNWRITTEN, np.uint8)}
    results = play(small, bundle, faults)
    message = run(small, "evidence", "import", results, "--examples", 20).stderr
    assert message.count("got 0xCDCD") == 20


def test_results_are_judged_by_todays_model(small, results, monkeypatch):
    right = reference.evaluate
    with monkeypatch.context() as patch:
        patch.setattr(reference, "evaluate", lambda *arguments: flip(7)(right(*arguments)))
        refused(small, results, "runtime-mismatch")
    assert executed(small) == set()
    assert run(small, "evidence", "import", results).exit_code == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "stale"),
    [
        (SHARD, '["packed: f16x2"]', '["packed: bf16x2"]', {PACK}),
        ("catalog/types.toml", "3\nbias = 7", "3\nbias = 8", {PACK, WIDEN}),
    ],
)
def test_a_change_makes_just_its_own_results_and_evidence_stale(
    small, results, file, old, new, stale
):
    run(small, "evidence", "import", results)
    edit(small / file, old, new)
    assert executed(small) == ALL - stale
    assert all(name in refused(small, results, "results-stale") for name in stale)
    assert executed(small) == ALL - stale


def test_evidence_of_a_run_that_the_gate_rules_out_does_not_count(small, results):
    run(small, "evidence", "import", results)
    edit(small / SHARD, 'gate = "fp8"', 'gate = "narrow_from_halves"')
    assert executed(small) == set()


def test_results_of_another_kernel_are_stale(small, results):
    rewrite(results, lambda document: document["checks"][PACK].update(job="0" * 16))
    refused(small, results, "results-stale")
    assert executed(small) == ALL - {PACK}


def test_results_for_a_target_that_lacks_the_instruction_are_refused(small, results):
    rewrite(results, lambda d: d.update(target="sm_80", gpu={"name": "A100", "sm": 80}))
    refused(small, results, "results-stale")
    assert executed(small) == set()


@pytest.mark.parametrize(
    ("change", "reseal", "rule"),
    [
        (lambda d: d["gpu"].update(name="NVIDIA B200"), False, "results-edited"),
        (lambda d: d["checks"].update({"x": d["checks"][PACK]}), False, "results-edited"),
        (lambda d: d.update(target="sm_120a"), True, "results-foreign"),
        (lambda d: d.update(catalog="__other"), True, "results-foreign"),
        (lambda d: d.update(format="catalog-gen runtime results 0"), True, "results-foreign"),
        (lambda d: d["gpu"].update(name="../x"), True, "invalid-value"),
        (lambda d: d.pop("gpu"), True, "missing-key"),
    ],
)
def test_a_doubtful_file_records_nothing(small, results, change, reseal, rule):
    rewrite(results, change, reseal=reseal)
    refused(small, results, rule)
    assert not list(small.glob("evidence/*/runtime-*"))


def test_a_cut_file_and_the_wrong_file_are_named(small, bundle, results):
    refused(small, bundle / "manifest.json", "results-foreign")
    results.write_text(results.read_text()[:200])
    refused(small, results, "results-damaged")


@pytest.mark.parametrize(
    ("fault", "said"), [("crash", "status 3"), ("fault", "illegal address"), ("hang", "hung")]
)
def test_a_kernel_that_goes_wrong_costs_only_its_own_check(small, bundle, fault, said):
    first = json.loads((bundle / "manifest.json").read_text())["checks"][0]["key"]
    results = play(small, bundle, {first: fault}, timeout=3 if fault == "hang" else 30)
    assert said in refused(small, results, "runtime-unfinished")
    assert executed(small) == ALL - {first}


def test_a_family_that_keeps_faulting_is_given_up(small, bundle):
    first = json.loads((bundle / "manifest.json").read_text())["checks"][0]["key"]
    results = play(small, bundle, {first: "fault"}, most_faults=1)
    assert refused(small, results, "runtime-unfinished").count('"not run"') == 2


def test_the_runner_refuses_another_gpu_and_a_damaged_bundle(small, bundle):
    with pytest.raises(CannotRun, match=r"is for sm_90a, and the Stand-in GPU is sm_100"):
        play(small, bundle, sm=100)
    (bundle / "cubins/0.cubin.xz").write_bytes(b"")
    with pytest.raises(CannotRun, match=r"cubins/0\.cubin\.xz was changed"):
        play(small, bundle)


@pytest.mark.parametrize(
    ("sm", "target", "runs"),
    [
        (90, "sm_90a", True),
        (86, "sm_80", True),
        (80, "sm_86", False),
        (90, "sm_80", False),
        (103, "sm_100f", True),
        (103, "sm_100a", False),
        (120, "sm_100f", False),
    ],
)
def test_which_gpus_run_a_target(sm, target, runs):
    assert formats.can_run(sm, target) is runs


def test_the_runner_stands_alone_and_says_when_there_is_no_gpu(bundle):
    imported = set()
    for file in bundle.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    assert imported - sys.stdlib_module_names == {"numpy", "cuda", "runner"}

    command = [sys.executable, bundle / "run.py", "--out", bundle / "new.json"]
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(command, capture_output=True, text=True, env=hidden, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "cannot use a GPU" in result.stderr
    assert not (bundle / "new.json").exists()


def test_recording_without_a_gpu_is_no_pass(small, monkeypatch):
    monkeypatch.setattr(driver, "local_sm", lambda: 90)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = run(small, "evidence", "record", "--stage", "runtime", "--only", WIDEN)
    assert (result.exit_code, "error[no-gpu]" in result.stderr) == (2, True)
    assert executed(small) == set()


def test_a_bundle_is_reproducible_and_replaces_only_a_bundle(small, bundle, tmp_path):
    before = (bundle / "manifest.json").read_bytes()
    assert run(small, "evidence", "bundle", bundle, *ONLY).exit_code == 0
    assert (bundle / "manifest.json").read_bytes() == before

    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/run.py").write_text("mine")
    result = run(small, "evidence", "bundle", tmp_path / "mine", *ONLY)
    assert (result.exit_code, "error[folder-in-use]" in result.stderr) == (2, True)
    assert (tmp_path / "mine/run.py").read_text() == "mine"


def test_missing_leaves_out_what_has_run(small, bundle):
    run(small, "evidence", "import", play(small, bundle, {PACK: "fault"}))
    result = run(small, "evidence", "bundle", bundle, "--missing", *ONLY)
    assert "sm_90a: bundled 1, up to date 2" in result.stdout


def test_only_a_target_that_has_an_instruction_can_earn_it_executed(small, tmp_path):
    folder, packs = tmp_path / "bundle", ["--only", "*e?m?x2_bf16x2"]
    result = run(small, "evidence", "bundle", folder, *packs)
    assert (result.exit_code, "error[empty-bundle]" in result.stderr) == (1, True)
    assert not folder.exists()

    assert run(small, "evidence", "bundle", folder, "--target", "sm_120a", *packs).exit_code == 0
    results = play(small, folder, sm=120)
    edit(small / "overlay/packed_conversion_fp8_bf16x2.toml", '"unexecuted"', '"executed"')
    assert "error[unproved-execution]" in run(small, "list").stderr
    assert run(small, "evidence", "import", results).exit_code == 0
    assert len(executed(small)) == 4


def test_running_a_fallback_does_not_mark_the_native_instruction(small, tmp_path):
    root, folder, name = small, tmp_path / "bundle", "cvt_rn_satfinite_e4m3x2_bf16x2"
    first_rule = (ROOT / "overlay/fallbacks/compose.toml").read_text().split("\n\n")[:2]
    (root / "overlay/rule.toml").write_text("\n".join(first_rule))
    shutil.copy(ROOT / "overlay/fallbacks/common.toml", root / "overlay")
    edit(root / "overlay/overlay.toml", "shards", 'fallbacks=["common.toml", "rule.toml"]\nshards')
    assert run(root, "evidence", "bundle", folder, "--only", name).exit_code == 0
    assert run(root, "evidence", "import", play(root, folder)).exit_code == 0
    project = Project(root)
    record = project.admitted.by_id[name]
    native, *fallbacks = (project.evidence.runtime_validation(record, r) for r in record.routes)
    assert (native, set(fallbacks)) == ("unexecuted", {"executed"})


def test_routes_with_different_checks_keep_their_own_expected_outputs(tmp_path):
    """Any lane may win the native `elect`, but only the lowest may win its fallback."""
    assert run(ROOT, "evidence", "bundle", tmp_path, "--only", "elect_sync").exit_code == 0
    checks = json.loads((tmp_path / "manifest.json").read_text())["checks"]
    assert len({check["expected"] for check in checks}) == len(checks) == 2
