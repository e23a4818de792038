"""Strict pydantic validation, with its errors turned into located diagnostics."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from catalog_gen.diagnostics.report import CatalogError, Diagnostic, did_you_mean, quoted
from catalog_gen.diagnostics.site import Key, Site


class Strict(BaseModel):
    """Base of every input model: no unknown keys, no coercion."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object, site: Site) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        found = [(_key_path(detail, data), detail) for detail in error.errors()]
    # A union reports once for each alternative. The deepest report is the one that the user meant.
    parents = {keys[:depth] for keys, _ in found for depth in range(len(keys))}
    by_place: dict[tuple[Key, ...], ErrorDetails] = {}
    for keys, detail in found:
        if keys not in parents:
            by_place.setdefault(keys, detail)
    known_keys = _known_keys(model)
    raise CatalogError(*(_explain(d, site.at(*keys), known_keys) for keys, d in by_place.items()))


def _key_path(detail: ErrorDetails, data: Any) -> tuple[Key, ...]:
    """Pydantic's location, without the union tags that are not keys of the document."""
    keys: list[Key] = []
    for key in detail["loc"]:
        if (isinstance(data, dict) and key in data) or (
            isinstance(data, list) and isinstance(key, int)
        ):
            data = data[key]  # type: ignore[index]
            keys.append(key)
    return (*keys, detail["loc"][-1]) if detail["type"] == "missing" else tuple(keys)


def _known_keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    return {key for table in tables for key in table.get("properties", {})}


def _explain(detail: ErrorDetails, site: Site, known_keys: set[str]) -> Diagnostic:
    key = next((key for key in reversed(site.keys) if isinstance(key, str)), "the file")
    if detail["type"] == "extra_forbidden":
        remedy = did_you_mean(key, sorted(known_keys - {key}), "remove it")
        return Diagnostic("unknown-key", f"unknown key {quoted(key)}", remedy, site)
    if detail["type"] == "missing":
        return Diagnostic("missing-key", f"{quoted(key)} is missing", f"add `{key} = ...`", site)
    message = f"{quoted(detail['input'])} is not a valid value for {quoted(key)}"
    remedy = re.sub(r"valid dictionary( or instance of \w+)?", "table", detail["msg"])
    return Diagnostic("invalid-value", message, remedy[0].lower() + remedy[1:], site)
