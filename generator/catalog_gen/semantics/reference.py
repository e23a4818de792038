"""The reference model: what an intrinsic returns, over arrays of bit patterns."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

from catalog_gen.diagnostics import CatalogError, Diagnostic
from catalog_gen.model import Intrinsic, Type, Value
from catalog_gen.semantics import converter
from catalog_gen.semantics.conversion import conversion_of, unmodelled_reason
from catalog_gen.semantics.numbers import Patterns

# Small enough that the temporaries stay in the cache, whatever the size of the arguments.
_CHUNK = 1 << 13
_INPUT: Final = ("readonly",)
_OUTPUT: Final = ("writeonly", "allocate")
_WORTH_A_TABLE = 1 << 16


def pattern_dtype(type_: Type) -> np.dtype[np.unsignedinteger]:
    """The narrowest unsigned integer that holds the type."""
    return np.min_scalar_type((1 << type_.bits) - 1)


def require_model(record: Intrinsic, argument_count: int) -> None:
    if reason := unmodelled_reason(record):
        message = f"{record.id} has no reference model: {reason}"
        raise CatalogError(Diagnostic("unmodelled", message, "run the instruction on a GPU"))
    if argument_count != (wanted := len(record.signature.arguments)):
        message = f"{record.id} takes {wanted} argument{'s' * (wanted != 1)}, not {argument_count}"
        remedy = f"its signature is {record.signature}"
        raise CatalogError(Diagnostic("argument-count", message, remedy))


def evaluate(record: Intrinsic, arguments: Sequence[ArrayLike]) -> Patterns:
    """The result's bit patterns. Arguments are in the wrapper's order, and are broadcast."""
    require_model(record, len(arguments))
    values = record.signature.arguments
    arrays = [_checked(a, value) for a, value in zip(arguments, values, strict=True)]
    dtypes = [pattern_dtype(value.type) for value in (*values, *record.signature.results)]
    with np.nditer(
        [*arrays, None],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[*(_INPUT for _ in arrays), _OUTPUT],
        op_dtypes=dtypes,
        casting="unsafe",
        buffersize=_CHUNK,
    ) as chunks:
        compute = _kernel(record, chunks.itersize)
        for *inputs, output in chunks:
            output[...] = compute(inputs)
        result: Patterns = chunks.operands[-1]
    return result


def _kernel(record: Intrinsic, size: int) -> Callable[[Sequence[Patterns]], Patterns]:
    conversion = conversion_of(record)
    assert conversion
    if size >= _WORTH_A_TABLE and converter.can_look_up(conversion):
        return partial(converter.look_up, conversion)
    return partial(converter.convert, conversion)


def _checked(argument: ArrayLike, value: Value) -> Patterns:
    array = np.asarray(argument)
    if array.dtype.kind not in "iu":
        message = f"{value} takes bit patterns, not {array.dtype} values"
        raise CatalogError(Diagnostic("invalid-argument", message, "pass unsigned integers"))
    may_not_fit = array.dtype.kind == "i" or array.itemsize * 8 > value.type.bits
    if may_not_fit and array.size:
        for extreme in (int(array.min()), int(array.max())):
            if extreme >> value.type.bits:
                raise too_wide(f"{extreme:#x}", value)
    return array


def too_wide(text: str, value: Value) -> CatalogError:
    message = f"{text} does not fit in {value}"
    remedy = f"give a bit pattern from 0x0 to {(1 << value.type.bits) - 1:#x}"
    return CatalogError(Diagnostic("argument-too-wide", message, remedy))
