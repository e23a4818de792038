"""Expands half of a large catalog's forms on a second core.

The records come back as a pickle. Objects whose identity matters must not come back as copies, so
each is named by its place in a list made before the fork, or by the cached call that made it.
"""

import io
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from catalog_gen.admit.record import RecordBuilder, closed_gate
from catalog_gen.admit.shard import Form
from catalog_gen.admit.shard_schema import CompositeSpec
from catalog_gen.diagnostics import CatalogError
from catalog_gen.forking import meanwhile, pays
from catalog_gen.gates.clauses import gate_with_floors
from catalog_gen.model import Gate, Intrinsic, NoteTable, Platform, Space, Type

Expanded = dict[int, list[Intrinsic]]
"""Records by the position of their form."""


def expand_ahead(forms: Sequence[Form], builder: RecordBuilder) -> Expanded:
    """Leaves out the forms from a wrong one on, so that the caller finds errors in their order."""
    if not pays(count := sum(form.size for form in forms)):
        return {}
    platform = builder.platform
    known: list[object] = [platform, *{form.shard.notes for form in forms}]
    known += [*platform.types.values(), *platform.spaces.values(), *platform.gates.values()]
    halves: tuple[dict[int, Form], ...] = ({}, {})
    sizes = [0, 0]
    for position, form in enumerate(forms):
        # A composite may have a gate and notes of its own.
        half = int(sizes[1] < sizes[0] and not isinstance(form.spec, CompositeSpec))
        halves[half][position] = form
        sizes[half] += form.size

    def expanded(half: Mapping[int, Form]) -> Expanded:
        found = {}
        with suppress(CatalogError):
            for position, form in half.items():
                found[position] = form.expand(builder, platform.gates)
        return found

    with meanwhile(lambda: _packed(expanded(halves[1]), known, platform), records=count) as theirs:
        ours = expanded(halves[0])
        others: Expanded = _Unpacker(theirs(), known).load()
    return ours | others


def _packed(records: Expanded, known: Sequence[object], platform: Platform) -> bytes:
    places = {id(each): place for place, each in enumerate(known)}

    def reduced(value: Any) -> tuple[Any, ...]:
        if id(value) in places:
            return _Unpacker, (places[id(value)],)
        if defect := value.defect:
            return closed_gate, (defect.accepted, defect.ignored)
        return gate_with_floors, (value.floors, platform)

    pickler = pickle.Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = dict.fromkeys((Gate, NoteTable, Platform, Space, Type), reduced)
    pickler.dump(records)
    return file.getvalue()


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, known: Sequence[object]) -> None:
        super().__init__(io.BytesIO(packed))
        self._known = known

    def find_class(self, module: str, name: str) -> Any:
        return self._known.__getitem__ if module == __name__ else super().find_class(module, name)
