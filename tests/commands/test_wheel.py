"""The built wheel, used from an empty folder. It bundles the small project, to be quick."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from support.errors import succeeded
from support.projects import ROOT, copy_small_project, run, snapshot, spawn


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = copy_small_project(tmp_path_factory.mktemp("checkout"))
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "generator", root / "generator", ignore=ignored)
    for path in (path for path in ROOT.iterdir() if path.is_file() and path.name != ".git"):
        shutil.copy(path, root)
    succeeded(run(root, "generate"))
    return root


@pytest.fixture(scope="module")
def site(checkout, tmp_path_factory):
    """Where the wheel is unpacked. It is built from the source archive, which must be whole."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, checkout]
    subprocess.run(command, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


@pytest.fixture
def installed(site, tmp_path):
    def command(line, status=0, cwd=tmp_path):
        process = spawn(*line.split(), cwd=cwd, PYTHONPATH=str(site))
        output = process.communicate()[0]
        assert process.returncode == status, output
        return output

    return command


def test_the_wheel_holds_every_source_file(checkout, site):
    package = "catalog_gen"
    assert snapshot(checkout / "generator" / package).keys() <= snapshot(site / package).keys()


def test_the_bundled_catalog_gives_the_checkouts_output(checkout, installed, tmp_path):
    installed("generate --out out")
    assert snapshot(tmp_path / "out") == snapshot(checkout / "generated")
    assert "up to date: 16 intrinsics" in installed("check --out out")
    assert installed("--version").startswith("catalog-gen, version ")


@pytest.mark.parametrize("line", ["generate", "ledger retire i1030", "evidence record"])
def test_the_bundled_catalog_is_read_only(site, installed, line):
    before = snapshot(site / "catalog_gen/bundled")
    assert "error[no-project]" in installed(line, status=2)
    assert snapshot(site / "catalog_gen/bundled") == before


def test_an_own_catalog_is_found_from_a_subfolder(installed, tmp_path):
    installed("init acme")
    assert "4 new ABI ids" in installed("generate", cwd=tmp_path / "acme/overlay")
    assert (tmp_path / "acme/generated/manifest.txt").exists()
