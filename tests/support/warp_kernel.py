"""One kernel for CuTe DSL and Numba that chains the operands which no conversion has.

A 128-bit load, shared memory, a barrier, a predicate result and argument, register vectors and a
typed store each change what it writes.
"""

import numpy as np

from support.python_languages import THREADS

POINTERS = {"out": "u32", "in0": "u32"}

_START = {
    "cute": """
u32 = cutlass.Uint32
t = cute.arch.thread_idx()[0]
i = cute.arch.block_idx()[0] * 128 + t
shared = cute.arch.alloc_smem(u32, 128)
word, wide = ptx.load(in0 + i, u32), ptx.ld_global_b128(in0)
ptx.st_shared_u32(shared + t, word ^ u32(wide))
ptx.bar_sync(0)
mirrored, b = ptx.load(shared + (127 - t), u32), word ^ u32(wide >> 64)
""",
    "numba": """
u32 = types.uint32
t, i = cuda.threadIdx.x, cuda.grid(1)
shared = cuda.shared.array(128, u32)
word, (low, high) = ptx.load(in0, i), ptx.ld_global_b128(in0)
ptx.st_shared_u32(shared[t:], u32(word ^ low))
ptx.bar_sync(0)
mirrored, b = ptx.load(shared, 127 - t), u32(word ^ high)
""",
}
_MIDDLE = """
a, in_range = ptx.shfl_sync_down_b32_pred(mirrored, 3, 31, -1)
d = ptx.mma_sync_aligned_m8n8k16_row_col_s32_u8_u8_s32((a,), (b,), (1, 2))
result = u32(u32(d[0] - 3 * d[1]) ^ ptx.vote_sync_ballot_b32(in_range, -1))
"""
_END = {"cute": "ptx.store(out + i, result)", "numba": "ptx.store(out, i, result)"}

BODIES = {language: _START[language] + _MIDDLE + _END[language] for language in _START}


def expected(words):
    with_low, with_high = words ^ words[0], words ^ words[2]
    mirrored = with_low.reshape(-1, THREADS)[:, ::-1].reshape(-1, 32)
    lanes = np.arange(32)
    shuffled = mirrored[:, np.where(lanes < 29, lanes + 3, lanes)]
    # Four lanes hold a row of A or a column of B, and each lane gets two neighbours of D.
    a, b = (
        registers.ravel().view(np.uint8).reshape(-1, 8, 16).astype(np.int64)
        for registers in (shuffled, with_high)
    )
    d = (a @ b.transpose(0, 2, 1)).reshape(-1, 2) + np.array([1, 2])
    return (d[:, 0] - 3 * d[:, 1]).astype(np.uint32) ^ np.uint32((1 << 29) - 1)
