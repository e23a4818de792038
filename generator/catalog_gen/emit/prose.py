"""Sentences about records, and the means to keep a shard's text as text in any output."""

import re
from collections.abc import Callable
from functools import cache

from catalog_gen.diagnostics import counted
from catalog_gen.emit.source import Source
from catalog_gen.gates.graph import GateGraph
from catalog_gen.model import Gate, Intrinsic, Qualifiers, Route, Value, opcode_to_id

# A line breaks only before a letter, so that no later line can start a Markdown list or heading.
_LINE = re.compile(r"(.{1,92}|.+?)(?: (?=[A-Za-z])|$)")
# A quick test that spares most texts the slow pattern below.
_MAYBE_MARKUP = re.compile(r"[\\`*\[\]<>&~$_/]")
_CODE_OR_MARKUP = re.compile(
    r"((?<!`)`[^`]+`(?!`))|[\\`*\[\]<>&~$]|(?<!\w)_|_(?![^\W_])|:(?=//)|^[#+=-]|(?<=^\d)[.)]"
)


@cache
def wrap(text: str) -> list[str]:
    """Lines that fit in 100 columns behind a comment marker. textwrap is ten times slower."""
    return [text] if len(text) <= 92 else _LINE.findall(text)


@cache
def markdown_text(text: str) -> str:
    """Only a span in single backticks keeps a meaning, as code."""
    if not _MAYBE_MARKUP.search(text) and text[:1].isalpha():
        return text
    return _CODE_OR_MARKUP.sub(lambda match: match[1] or f"\\{match[0]}", text)


def markdown_cell(text: str) -> str:
    """In a table a bar ends the cell, even inside code."""
    return markdown_text(text).replace("|", "\\|")


def safety_note(record: Intrinsic) -> str:
    """Why a call is safe, or what its caller must ensure. A pure one needs no such note."""
    return "" if record.effects.pure else record.safety


def origin(record: Intrinsic) -> str:
    section = f", PTX ISA {record.isa_section}" if record.isa_section else ""
    name = "Composite" if record.is_composite else f"`{record.opcode}`"
    return f"{name}{section}, ABI id {record.abi_id}."


@cache
def note_lines(notes: tuple[tuple[str, str], ...]) -> list[str]:
    return [line for name, text in notes for line in wrap(f"`{name}`: {text}")]


@cache
def needs(gate: Gate) -> list[str]:
    return wrap(f"Needs {gate}.")


def word_name(word: str) -> str:
    """A qualifier's word as an identifier: `L2::128B` is `l2_128b`."""
    return "_" * word[0].isdigit() + opcode_to_id(word)


@cache
def qualifier_names(qualifiers: Qualifiers, name_of: Callable[[str], str] = word_name) -> list[str]:
    choices = ("|".join(map(name_of, values)) for _, values in qualifiers.each)
    return wrap(f"Qualifiers: {', '.join(choices)}.")


def tools_by_version(graph: GateGraph) -> dict[str, str]:
    return {str(ptx): str(graph.tools(ptx)) for ptx in graph.platform.releases}


def route_note(source: Source, record: Intrinsic, route: Route) -> str:
    """How long a fallback is, and a warning if no GPU has run it."""
    if route.is_native:
        return "The native instruction."
    has_run = source.evidence.runtime_validation(record, route) == "executed"
    warning = "" if has_run else ", unexecuted: no GPU has run it"
    return f"Fallback {route.name}, {counted(route.asm.instruction_count, 'instruction')}{warning}."


def allowed_text(value: Value) -> str:
    """The values that an immediate may have."""
    if isinstance(allowed := value.allowed, range):
        step = f" in steps of {allowed.step}" if allowed.step > 1 else ""
        return f"from {allowed[0]} to {allowed[-1]}{step}"
    return f"one of {', '.join(map(str, allowed or ()))}"
