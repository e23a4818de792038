"""Packs pairs of float32 into FP4 with Numba, and prints the PTX. It needs no GPU.

python examples/numba/pack_fp4.py 12 0 a
"""

import sys

import ptx_intrinsics.numba.portable as ptx
from numba import cuda, float32, uint8, void


@cuda.jit
def pack_fp4(values, codes):
    i = cuda.grid(1)
    if i < codes.size:
        codes[i] = ptx.cvt_rn_satfinite_e2m1x2_f32(values[2 * i], values[2 * i + 1])


if __name__ == "__main__":
    major, minor, *suffix = sys.argv[1:] or ("12", "0", "a")
    capability = (int(major), int(minor), *suffix)
    print(cuda.compile_ptx(pack_fp4, void(float32[::1], uint8[::1]), cc=capability)[0])
