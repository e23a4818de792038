"""Admits what a form says that it computes: a kind, and that kind's parameters."""

from collections.abc import Mapping

from catalog_gen.admit.fields import Fields
from catalog_gen.admit.template import Values, render
from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, did_you_mean, quoted
from catalog_gen.model import Platform, Semantics

Parameters = Mapping[str, tuple[str, ...] | None]
"""The choices of each parameter, or None for any text. One that may be "" may be left out."""

_FLAG = ("", "true")
_COMPLETIONS = ("barrier", "bulk_group", "group")
_ACCESS: Parameters = dict.fromkeys(("element", "space"))
_ARITHMETIC = ("op", "round", "ftz", "sat", "relu", "nan", "xorsign", "abs", "high", "selectors")

# The kinds of matrix product are in catalog/fragments.toml, and take any parameters.
KINDS: Mapping[str, Parameters] = {
    "convert": {},
    "arithmetic": dict.fromkeys(_ARITHMETIC),
    "load": _ACCESS,
    "store": _ACCESS,
    "matrix_load": {"trans": _FLAG},
    "matrix_store": {"trans": _FLAG},
    "matrix_transpose": {},
    "shuffle": {"mode": ("up", "down", "bfly", "idx")},
    "vote": {"mode": ("all", "any", "uni", "ballot")},
    "warp_match": {"mode": ("all", "any")},
    "warp_reduce": {"op": ("add", "min", "max", "and", "or", "xor")},
    "elect": {},
    "active_lanes": {},
    "byte_copy": {"completion": _COMPLETIONS},
    "tensor_copy": {"completion": _COMPLETIONS, "op": ("", "add", "min", "max")},
    "barrier_phase": {
        "action": ("init", "arrive", "expect_tx", "complete_tx", "wait"),
        "drop": _FLAG,
    },
}


def admit_semantics(fields: Fields, values: Values, platform: Platform) -> Semantics | None:
    written, site = fields.written("semantics"), fields.site("semantics")
    if not written:
        return None
    table = {"kind": written} if isinstance(written, str) else written
    parameters = {name: render(text, values, site) for name, text in sorted(table.items())}
    kind = parameters.pop("kind", "")
    if kind in KINDS:
        _check_parameters(kind, parameters, site)
    elif kind not in platform.fragments.threads:
        remedy = did_you_mean(kind, [*KINDS, *platform.fragments.threads])
        message = f"{quoted(kind)} is not a kind of semantics"
        raise CatalogError(Diagnostic("unknown-semantics", message, remedy, site))
    return Semantics(kind, parameters)


def _check_parameters(kind: str, stated: Mapping[str, str], site: Site) -> None:
    known = KINDS[kind]
    for name in sorted(stated.keys() - known.keys() - {"unmodelled"}):
        message = f"{kind} has no parameter {quoted(name)}"
        remedy = did_you_mean(name, known, "remove it")
        raise CatalogError(Diagnostic("unknown-semantics", message, remedy, site))
    for name, choices in known.items():
        if choices and (text := stated.get(name, "")) not in choices:
            message = f"{quoted(text)} is not a value of {kind}'s {name}"
            remedy = did_you_mean(text, filter(None, choices))
            raise CatalogError(Diagnostic("unknown-semantics", message, remedy, site))
