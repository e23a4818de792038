"""Finds files in NVIDIA's wheels, so that PATH never decides which tool runs."""

from importlib import metadata
from pathlib import Path

from catalog_gen.toolchain.process import missing_tool


def wheel_file(distribution: str, relative: str) -> Path:
    """`relative` is a path below the wheels' shared CUDA root, such as `bin/ptxas`."""
    try:
        path = Path(str(metadata.distribution(distribution).locate_file(f"nvidia/cu13/{relative}")))
    except metadata.PackageNotFoundError:
        path = None
    if path is None or not path.exists():
        raise missing_tool(Path(relative).name, "toolchain")
    return path
