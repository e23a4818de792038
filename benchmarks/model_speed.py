"""Times f32 to e4m3 over an array in the reference model, ml_dtypes and gfloat.

python benchmarks/model_speed.py
"""

import time
import tracemalloc
from collections.abc import Callable

import gfloat
import ml_dtypes
import numpy as np
from gfloat.formats import format_info_ocp_e4m3
from numpy.typing import NDArray

from catalog_gen.api import evaluate
from catalog_gen.cli.output import show_table

COUNT = 1 << 23
REPEATS = 5

Converter = Callable[[NDArray[np.float32]], NDArray[np.uint8]]


def with_model(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    return evaluate("cvt.rn.satfinite.e4m3x2.f32", values[0::2], values[1::2]).view(np.uint8)


def with_ml_dtypes(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    return values.astype(ml_dtypes.float8_e4m3fn).view(np.uint8)


def with_gfloat(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    rounded = gfloat.round_ndarray(format_info_ocp_e4m3, values, sat=True)
    return gfloat.encode_ndarray(format_info_ocp_e4m3, rounded).astype(np.uint8)


def nanoseconds_per_value(convert: Converter, values: NDArray[np.float32]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        convert(values)
        times.append(time.process_time() - start)
    return min(times) / len(values) * 1e9


def working_mebibytes(convert: Converter, values: NDArray[np.float32]) -> float:
    """The peak of what is allocated beyond the result."""
    tracemalloc.start()
    result = convert(values)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return (peak - result.nbytes) / 2**20


def main() -> None:
    # In range, because ml_dtypes turns an overflow into NaN where the instruction saturates.
    values = np.random.default_rng(0).standard_normal(COUNT, np.float32) * np.float32(16)
    expected = with_model(values)
    rows = [["", "ns a value", "working MiB", "same bits"]]
    for name, convert in (
        ("catalog-gen", with_model),
        ("ml_dtypes", with_ml_dtypes),
        ("gfloat", with_gfloat),
    ):
        speed, memory = nanoseconds_per_value(convert, values), working_mebibytes(convert, values)
        same = np.array_equal(convert(values), expected)
        rows.append([name, f"{speed:.1f}", f"{memory:.1f}", "yes" if same else "no"])
    print(f"{COUNT:,} normally distributed values; CPU time, best of {REPEATS}")
    show_table(rows)


if __name__ == "__main__":
    main()
