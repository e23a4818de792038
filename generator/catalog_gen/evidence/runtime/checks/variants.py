"""Checks that look for miscompiles: an argument is constant, or half of the result is used.

ptxas folds and narrows such code, along paths that the usual check never takes.
"""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from catalog_gen.evidence.runtime.checks.check import SLOT_BYTES, Check, Form, element_address
from catalog_gen.evidence.runtime.checks.rows import rows_for
from catalog_gen.model import Intrinsic, Route
from catalog_gen.semantics import reference
from catalog_gen.semantics.arithmetic import Lanewise
from catalog_gen.semantics.description import describe
from catalog_gen.semantics.formula import Formula
from catalog_gen.semantics.values import lane_values
from catalog_gen.shipped.runner.buffers import Buffer

_ROWS = 64
_SEEDED = 512
_CONSTANTS = 4
_NO_CONSTANT = -1


def variants_of(record: Intrinsic, route: Route) -> Check | None:
    """None unless the model gives one register for any registers, each of which is filled."""
    semantics, described = record.semantics, describe(record)
    if not (semantics and semantics.roles) or isinstance(described, str):
        return None
    form = Form(record, route, semantics.roles, semantics.parameters)
    slots, types = form.signature.slots, tuple(value.type for value in form.values)
    is_plain = len(form.signature.results) == 1 and 1 < len(slots) == len(types)
    has_fields = any(value.field for value in form.values)
    if not is_plain or has_fields or (isinstance(described, Formula) and described.domain):
        return None
    sizes = [reference.pattern_dtype(type_).itemsize for type_ in types]
    if sizes != [SLOT_BYTES.get(slot.constraint) for slot in slots]:
        return None
    columns = [column.array() for column in rows_for(types[1:], _SEEDED)[0]]
    usable = np.ones(len(columns[0]), bool)
    if isinstance(described, Lanewise):
        # The ISA leaves open which NaN comes out, and ptxas swaps operands around a constant.
        for column, type_ in zip(columns, types[1:], strict=True):
            usable &= ~np.isnan(lane_values(column, type_)).reshape(len(column), -1).any(axis=1)
    chosen = np.random.default_rng(0).choice(np.flatnonzero(usable), _ROWS)
    return _check(form, [column[chosen] for column in columns], sizes[0])


def _check(form: Form, columns: list[NDArray[Any]], width: int) -> Check:
    """Each case writes its result twice: whole, and then one half at a time if it has halves."""
    cases = [
        (n, int(columns[n][row])) for n, row in product(range(len(columns)), range(_CONSTANTS))
    ]
    cases.append((_NO_CONSTANT, 0))
    result, *arguments = (form.register(value.name) for value in form.values)
    bits, half = 8 * width, 4 * width
    uses = [f"st.global.b{bits} [%at+{{0}}], {result};"]
    if width > 2:
        split = f".reg .b{half} low, high; mov.b{bits} {{{{low, high}}}}, {result};"
        uses += [
            f"{{{{ {split} st.global.b{half} [%at+{{0}}+{offset}], {name}; }}}}"
            for name, offset in (("low", width), ("high", width + width // 2))
        ]
    copies = 1 + (width > 2)
    body = [form.declarations]
    for (number, (place, constant)), use in product(enumerate(cases), uses):
        for index, (register, column) in enumerate(zip(arguments, columns, strict=True)):
            size = 8 * column.itemsize
            if index == place:
                body.append(f"{{ .reg .b{size} c; mov.b{size} c, {constant:#x};")
                body.append(f"mov.b{size} {register}, c; }}")
            else:
                # Volatile, or ptxas would merge the calls, and use the whole result.
                body.append(element_address("%at", f"%in{index}", column.itemsize))
                body.append(f"ld.volatile.global.b{size} {register}, [%at];")
        body += [form.call(), element_address("%at", "%out", copies * width)]
        body.append(use.format(number * _ROWS * copies * width))

    def given(place: int, constant: int) -> list[NDArray[Any]]:
        return [np.full_like(c, constant) if n == place else c for n, c in enumerate(columns)]

    def expected() -> NDArray[Any]:
        results = [reference.evaluate(form.record, given(*case)).reshape(-1) for case in cases]
        return np.repeat(np.concatenate(results), copies)

    def describe_element(element: int) -> str:
        number, row = divmod(element // copies, _ROWS)
        inputs = " ".join(f"0x{column[row]:X}" for column in given(*cases[number]))
        use = "each half used alone" if element % copies else "used whole"
        place = cases[number][0]
        constant = "no argument" if place == _NO_CONSTANT else f"argument {place + 1}"
        return f"{inputs}, with {constant} constant and {use}"

    return Check(
        body,
        [Buffer.of(column) for column in columns],
        len(cases) * _ROWS * copies * width,
        expected,
        f"{_ROWS} inputs with each of {len(cases) - 1} constants, and with none",
        threads=_ROWS,
        describe=describe_element,
    )
