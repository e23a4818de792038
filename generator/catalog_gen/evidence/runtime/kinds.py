"""Which check serves each kind of semantics."""

from collections.abc import Callable, Mapping

from catalog_gen.evidence.runtime import elementwise, matrix
from catalog_gen.evidence.runtime.check import Check
from catalog_gen.model import Intrinsic, Route

Builder = Callable[[Intrinsic, Route], Check | None]

BUILDERS: Mapping[str, Builder] = {}


def check_for(record: Intrinsic, route: Route) -> Check | None:
    """None where nothing says what the route must compute."""
    if record.product:
        return matrix.check(record, route)
    if record.semantics is None:
        return None
    return BUILDERS.get(record.semantics.kind, elementwise.check)(record, route)
