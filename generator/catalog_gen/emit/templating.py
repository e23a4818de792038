"""Renders the files in templates/, which lay out text and decide nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from catalog_gen.emit.source import NOTICE

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)


def render(template: str, /, **context: object) -> str:
    """Nothing is escaped here: each emitter escapes users' text for its own language."""
    return _ENVIRONMENT.get_template(template).render(notice=NOTICE, **context)
