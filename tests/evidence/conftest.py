import shutil

import pytest
from filelock import FileLock

from support.errors import succeeded
from support.projects import run
from support.toolchains import narrow_project


@pytest.fixture
def unrecorded(tmp_path):
    return narrow_project(tmp_path / "project")


@pytest.fixture
def recorded(tmp_path, shared_folder):
    """`unrecorded`, with fresh evidence of ptxas, llvmlite, Triton if installed, and libNVVM."""
    pytest.importorskip("llvmlite")
    original = shared_folder / "recorded"
    with FileLock(f"{original}.lock"):
        if not original.exists():
            root = narrow_project(tmp_path / "first")
            stages = ["--stage", "ptxas", "--stage", "llvm", "--stage", "nvvm"]
            succeeded(run(root, "evidence", "record", *stages))
            root.rename(original)
    return shutil.copytree(original, tmp_path / "project")
