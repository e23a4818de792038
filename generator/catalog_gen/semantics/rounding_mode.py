"""PTX's rounding modes."""

from enum import StrEnum


class Rounding(StrEnum):
    """Each value is the modifier. With an `i` after it, the modifier rounds to a whole number."""

    NEAREST_EVEN = "rn"
    NEAREST_AWAY = "rna"
    TOWARD_ZERO = "rz"
    DOWN = "rm"
    UP = "rp"
    STOCHASTIC = "rs"
