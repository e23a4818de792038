"""Placeholders in a shard's strings.

    {axis}        the axis's value
    {.axis}       `.value`; for true, `.axis`; for false or "", nothing
    {axis?text}   `text`, which may hold the other two kinds, unless the value is false or ""

Any other brace is text, so `{x3, x2, x1, x0}` is a PTX vector.
"""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache

from catalog_gen.admit.limits import MAX_EXPANDED_LENGTH
from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, did_you_mean

Values = Mapping[str, str | int | bool]

_PLACEHOLDER = re.compile(r"\{(\.?)(\w+)(?:\?((?:[^{}]|\{\.?\w+\})*))?\}")


@lru_cache(maxsize=4096)
def _split(template: str) -> tuple[list[tuple[str, str, str, str | None, str]], str]:
    """Each placeholder as (text before it, dot, name, optional text, itself), then the rest."""
    parts = []
    end = 0
    for match in _PLACEHOLDER.finditer(template):
        parts.append((template[end : match.start()], match[1], match[2], match[3], match[0]))
        end = match.end()
    return parts, template[end:]


def placeholders(template: str) -> list[str]:
    """The names that a template uses, in order."""
    names = []
    for _, _, name, optional, _ in _split(template)[0]:
        names += [name, *placeholders(optional or "")]
    return names


@lru_cache(maxsize=4096)
def _nearly_names(word: str, axes: tuple[str, ...]) -> bool:
    return len(word) > 2 and bool(get_close_matches(word, axes, cutoff=0.65))


def render(template: str, values: Values, site: Site, *, prose: bool = False) -> str:
    """Fill in a template. In prose, braces stay as written unless they nearly name an axis."""
    if "{" not in template:
        return template
    parts, rest = _split(template)
    text = ""
    for before, dot, name, optional, written in parts:
        text += before
        value = values.get(name)
        if value is None:
            if not prose or _nearly_names(name, tuple(values)):
                remedy = did_you_mean(name, values, f"add {name} to `axes`")
                message = f"{written} names no axis"
                raise CatalogError(Diagnostic("unknown-placeholder", message, remedy, site))
            text += written
        elif value is False or value == "":
            continue
        elif optional is not None:
            text += render(optional, values, site, prose=prose)
        else:
            text += f"{dot}{name if value is True else value}"
    if len(text) > MAX_EXPANDED_LENGTH:
        message = f"this text expands to more than {MAX_EXPANDED_LENGTH:,} characters"
        raise CatalogError(Diagnostic("text-too-long", message, "shorten it", site))
    return text + rest
