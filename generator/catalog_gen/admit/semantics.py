"""Admits what a form says that it computes: a kind, its parameters, and its operands' roles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from catalog_gen.admit.fields import Fields
from catalog_gen.admit.template import Values, render
from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, did_you_mean, quoted
from catalog_gen.model import Platform, Semantics, Signature, Value
from catalog_gen.semantics.kinds import MATRIX_PRODUCT, Kind, Role, kinds

Bindings = tuple[tuple[str, str], ...]
"""A shard's `roles`: each role with the name of its operand."""


def admit_semantics(
    fields: Fields, values: Values, signature: Signature, platform: Platform
) -> Semantics | None:
    written, site = fields.written("semantics"), fields.site("semantics")
    if not written:
        return None
    table = {"kind": written} if isinstance(written, str) else written
    parameters = {name: render(text, values, site) for name, text in sorted(table.items())}
    name = parameters.pop("kind", "")
    products = platform.fragments.threads
    if not (kind := kinds().get(MATRIX_PRODUCT if name in products else name)):
        message = f"{quoted(name)} is not a kind of semantics"
        raise _refusal(
            "unknown-semantics", message, did_you_mean(name, [*kinds(), *products]), site
        )
    if not kind.any_parameters:
        _check_parameters(name, kind, parameters, site)
    if parameters.get("unmodelled"):
        return Semantics(name, parameters, None)
    if kind.any_operands:
        return Semantics(name, parameters, signature)

    bindings = _bindings(fields, values)
    required = frozenset(
        role
        for role, conditions in kind.required_when.items()
        if all(parameters.get(key, "") in texts for key, texts in conditions.items())
    )
    try:
        roles, order = _bind(name, kind, signature, bindings, required)
    except CatalogError as error:
        where = fields.site("roles" if bindings else "arguments")
        raise CatalogError(replace(error.diagnostics[0], site=where, other=site)) from None
    types = {key: type_ for key, text in parameters.items() if (type_ := platform.types.get(text))}
    return Semantics(name, parameters, roles, order, types)


def _refusal(rule: str, message: str, remedy: str, site: Site | None = None) -> CatalogError:
    return CatalogError(Diagnostic(rule, message, remedy, site))


def _check_parameters(name: str, kind: Kind, stated: Mapping[str, str], site: Site) -> None:
    for key in sorted(stated.keys() - kind.parameters.keys() - {"unmodelled"}):
        remedy = did_you_mean(key, kind.parameters, "remove it")
        raise _refusal("unknown-semantics", f"{name} has no parameter {quoted(key)}", remedy, site)
    for key, choices in kind.parameters.items():
        if choices and (text := stated.get(key, "")) not in choices:
            message = f"{quoted(text)} is not a value of {name}'s {key}"
            remedy = did_you_mean(text, filter(None, choices))
            raise _refusal("unknown-semantics", message, remedy, site)


def _bindings(fields: Fields, values: Values) -> Bindings:
    """Another kind's role is passed over, so that `[defaults]` can bind for a whole shard."""
    written, site = fields.written("roles") or {}, fields.site("roles")
    for role in written:
        if role not in _role_names():
            remedy = did_you_mean(role, sorted(_role_names()), "remove it")
            raise _refusal("unknown-role", f"{quoted(role)} is not a role", remedy, site.at(role))
    return tuple((role, render(text, values, site)) for role, text in written.items())


@cache
def _role_names() -> set[str]:
    return {role.name for kind in kinds().values() for role in (*kind.results, *kind.arguments)}


@cache
def _bind(
    name: str, kind: Kind, signature: Signature, bindings: Bindings, required: frozenset[str]
) -> tuple[Signature | None, str]:
    """The signature with roles for names, and their order if `bindings` made it an unusual one."""
    sides = ((kind.results, signature.results), (kind.arguments, signature.arguments))
    results, arguments = (
        _cast(name, roles, operands, dict(bindings), kind.by_position, required)
        for roles, operands in sides
    )
    if results is None or arguments is None:
        return None, ""
    if (results, arguments) == (signature.results, signature.arguments):
        return signature, ""
    renamed = Signature(results, arguments)
    if renamed.registers is not signature.registers:
        message = f"in {name}, a role must be both a result and an argument where its operand is"
        raise _refusal("role-shape", message, "give an operand that is updated in place one role")
    order = [value.name for value in (*results, *arguments)]
    usual = iter(role.name for role in (*kind.results, *kind.arguments))
    return renamed, " ".join(order) if bindings and not all(n in usual for n in order) else ""


def _cast(
    kind: str,
    roles: Sequence[Role],
    operands: Sequence[Value],
    bound: Mapping[str, str],
    by_position: Sequence[str],
    required: frozenset[str],
) -> tuple[Value, ...] | None:
    """The results or the arguments, each named after its role. None if the kind lacks one."""
    idle = {value.name: value for value in operands}
    cast = {role: idle.pop(bound.get(role.name, role.name), None) for role in roles}
    for role, value in zip(roles, operands, strict=False):
        is_open = role.name in by_position and role.name not in bound and not cast[role]
        if is_open and (role.fits(value) or not role.is_optional):
            cast[role] = idle.pop(value.name, None)
    spare = next(iter(idle), "")
    for role, player in cast.items():
        if not player and (not role.is_optional or role.name in required):
            message = f"no operand plays the role {role.name}, which {kind} needs"
            remedy = f'bind it: roles = {{ {role.name} = "{spare or "OPERAND"}" }}'
            raise _refusal("unbound-role", message, remedy)
        if player and not role.fits(player):
            message = f"`{player}` cannot play the role {role.name} of {kind}"
            remedy = f"that role takes: {' or '.join(role.shapes)}"
            raise _refusal("role-shape", message, remedy)
    for value in idle.values():
        if free := [role.name for role in roles if not cast[role] and role.fits(value)]:
            remedy = f'bind it, as in roles = {{ {free[0]} = "{value.name}" }}; it could play'
            message = f"the operand {value.name} plays no role of {kind}"
            raise _refusal("unbound-role", message, f"{remedy} {' or '.join(free)}")
    played = {value.name: role.name for role, value in cast.items() if value}
    return (
        None
        if idle
        else tuple(
            v if played[v.name] == v.name else replace(v, name=played[v.name]) for v in operands
        )
    )
