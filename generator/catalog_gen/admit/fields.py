"""The fields that hold for one variant, each with the site that set it."""

from collections.abc import KeysView, Sequence
from typing import Any

from catalog_gen.admit.shard_schema import FormFields
from catalog_gen.admit.template import Values, render
from catalog_gen.diagnostics import CatalogError, Diagnostic, Site, described
from catalog_gen.model import NoteTable

# Setting one of a pair hides the other in the layers below.
_RIVALS = {"result": "results", "results": "result", "safe": "unsafe", "unsafe": "safe"}


class Fields:
    """Layers of fields, most specific first: the matching cases, the form, the defaults."""

    def __init__(
        self, layers: Sequence[tuple[FormFields, Site]], form_site: Site, notes: NoteTable
    ) -> None:
        self.notes = notes
        self._form_site = form_site
        self._values: dict[str, Any] = {}
        self._lines: dict[str, str] = {}
        self._sites: dict[str, Site] = {}
        for layer, site in reversed(layers):
            for name in sorted(layer.model_fields_set):
                if (rival := _RIVALS.get(name, "")) in layer.model_fields_set:
                    message = f"`{name}` and `{rival}` are both set"
                    sites = site.at(name), site.at(rival)
                    raise CatalogError(Diagnostic("conflicting-keys", message, "keep one", *sites))
                self._values.pop(rival, None)
                self._values[name], self._sites[name] = getattr(layer, name), site.at(name)

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def keys(self) -> KeysView[str]:
        return self._values.keys()

    def site(self, name: str) -> Site:
        return self._sites.get(name, self._form_site)

    def written(self, name: str) -> Any:
        return self._values.get(name)

    def text(self, name: str, values: Values) -> str:
        template = self._values.get(name)
        return render(template, values, self._sites[name]) if template else ""

    def texts(self, name: str, values: Values) -> tuple[str, ...]:
        """The items of a list. One that comes out empty is dropped."""
        if not (templates := self._values.get(name)):
            return ()
        site = self._sites[name]
        return tuple(filter(str.strip, [render(each, values, site) for each in templates]))

    def prose(self, name: str, values: Values) -> str:
        """One line of text, fit to be escaped into any language's comments."""
        if not (template := self._values.get(name)):
            return ""
        text = render(template, values, self._sites[name], prose=True)
        if text not in self._lines:
            self._lines[text] = one_line(text, name, self._sites[name])
        return self._lines[text]


def one_line(text: str, key: str, site: Site) -> str:
    text = " ".join(text.split())
    if not text.isprintable():
        hidden = next(character for character in text if not character.isprintable())
        message = f"`{key}` holds the invisible character {described(hidden)}"
        raise CatalogError(Diagnostic("invisible-text", message, "remove it", site))
    return text
