"""What quantise.cu must write, from the reference model."""

import numpy as np
from numpy.typing import NDArray

from catalog_gen.api import decode, evaluate

BLOCK = 32
LARGEST_CODE = 6


def quantise(values: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The codes, two in a byte with the first in the low half, and each block's scale."""
    blocks = values.reshape(-1, BLOCK).astype(np.float64)
    largest = np.fmax.reduce(abs(blocks), axis=1)
    quotients = evaluate("cvt.rp.f32.f64", largest / LARGEST_CODE)
    scales = evaluate("cvt.rp.satfinite.ue8m0x2.f32", quotients, 0).astype(np.uint8)
    scaled = (blocks / decode(scales, "ue8m0")[:, None]).astype(np.float32).ravel()
    codes = evaluate("cvt.rn.satfinite.e2m1x2.f32", scaled[0::2], scaled[1::2])
    return codes.astype(np.uint8), scales
