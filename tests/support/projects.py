"""Projects to test on, and the command line run in this process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from catalog_gen.cli import cli

ROOT = Path(__file__).parents[2]
SMALL_SHARDS = ["packed_conversion_fp8_bf16x2.toml", "packed_conversion_fp8.toml"]


def run(root, *arguments, stdin=None):
    """Runs `catalog-gen` on the project at `root`. A traceback fails the test."""
    line = ["--repo-root", str(root), *map(str, arguments)]
    return CliRunner().invoke(cli, line, input=stdin, catch_exceptions=False)


def write_overlay(root, shards, first_abi_id="i1030"):
    (root / "overlay").mkdir(parents=True, exist_ok=True)
    text = f'schema = 1\nfirst_abi_id = "{first_abi_id}"\nshards = {list(shards)}\n'
    (root / "overlay/overlay.toml").write_text(text)


def copy_small_project(root):
    write_overlay(root, SMALL_SHARDS)
    shutil.copytree(ROOT / "catalog", root / "catalog")
    for name in SMALL_SHARDS:
        shutil.copy(ROOT / "overlay" / name, root / "overlay")
    (root / "evidence/packed_conversion").mkdir(parents=True)
    shutil.copy(ROOT / "evidence/packed_conversion/ptxas.json", root / "evidence/packed_conversion")
    return root


def edit(path, old, new):
    """Replaces text that must be there."""
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def snapshot(folder):
    """Every file under `folder`, with its bytes."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def spawn(*arguments, cwd, **environment):
    """Starts `catalog-gen` from this checkout as a process of its own."""
    return subprocess.Popen(
        [sys.executable, "-m", "catalog_gen", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": str(ROOT / "generator"), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def shard_project(root, *shards):
    """A writable project with only these of our shards, and no evidence."""
    write_overlay(root, shards)
    shutil.copytree(ROOT / "catalog", root / "catalog")
    for name in shards:
        shutil.copy(ROOT / "overlay" / name, root / "overlay")
    return root
