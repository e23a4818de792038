"""JSON laid out with one line for each row, so that files stay small and diffs readable."""

from collections.abc import Mapping

from pydantic_core import to_json


def _compact(value: object) -> str:
    """Several times as fast as the standard library, on rows this short."""
    return to_json(value, ensure_ascii=True).decode()


def json_document(sections: Mapping[str, object]) -> str:
    """An object whose lists and objects each put every item on a line of its own."""
    parts = []
    for name, section in sections.items():
        if isinstance(section, Mapping) and section:
            rows = [f"{_compact(key)}: {_compact(row)}" for key, row in section.items()]
            text = "{\n  " + ",\n  ".join(rows) + "\n }"
        elif isinstance(section, list) and section:
            text = "[\n  " + ",\n  ".join(map(_compact, section)) + "\n ]"
        else:
            text = _compact(section)
        parts.append(f" {_compact(name)}: {text}")
    return "{\n" + ",\n".join(parts) + "\n}\n"
