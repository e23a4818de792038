"""Terminal output."""

import re
from collections.abc import Sequence

import click

from catalog_gen.diagnostics import CatalogError


def show_error(error: CatalogError) -> None:
    text = re.sub(
        r"(?m)^error\[[\w-]+\]", lambda tag: click.style(tag[0], fg="red", bold=True), str(error)
    )
    click.echo(text, err=True)
    if len(error.diagnostics) > 1:
        click.echo(f"\n{len(error.diagnostics)} errors", err=True)


def show_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """Aligned columns. Nothing is wrapped or cut, so the output can be searched and pasted."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
    click.echo("".join(f"{indent}{line}\n" for line in lines), nl=False)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
