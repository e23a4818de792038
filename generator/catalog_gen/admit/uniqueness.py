"""Checks across all records: each instruction is admitted once, under one name."""

from collections.abc import Iterator, Sequence

from catalog_gen.diagnostics import Diagnostic, Report, Site
from catalog_gen.model import Intrinsic, Platform

Conflict = tuple[str, str, str, Intrinsic, Intrinsic]
"""A rule, a message, a remedy, and the later and the earlier record."""


def check_unique(records: Sequence[Intrinsic], platform: Platform, report: Report) -> None:
    _add([*_of_names(records), *_of_instructions(records, platform)], report)


def check_names_unique(records: Sequence[Intrinsic], report: Report) -> None:
    """For records whose forms have passed `check_unique`, and have since been renamed."""
    _add([*_of_names(records)], report)


def _add(found: Sequence[Conflict], report: Report) -> None:
    # Two clashing forms clash in many variants; the first tells the story.
    conflicts: dict[tuple[str, Site, Site], Diagnostic] = {}
    for rule, message, remedy, new, old in found:
        other = None if old.site == new.site else old.site
        problem = Diagnostic(rule, message, remedy, new.site, other)
        conflicts.setdefault((rule, new.site, old.site), problem)
    report.add(*conflicts.values())


def _of_names(records: Sequence[Intrinsic]) -> Iterator[Conflict]:
    by_id: dict[str, Intrinsic] = {}
    module_owners: dict[str, Intrinsic] = {}
    for record in records:
        if (old := by_id.setdefault(record.id, record)) is not record:
            remedy = "remove one, or give the one with more operands a `suffix` saying what differs"
            if old.site.is_bundled or record.site.is_bundled:
                remedy = f'leave the bundled one out: without = ["{record.id}"] under [bundled]'
            yield "duplicate-name", f"two forms are named {record.id}", remedy, record, old
        if (old := module_owners.setdefault(record.family, record)).module != record.module:
            message = f"the family {record.family} is in modules {old.module} and {record.module}"
            remedy = "give all shards of a family the same `module`"
            yield "split-family", message, remedy, record, old


def _of_instructions(records: Sequence[Intrinsic], platform: Platform) -> Iterator[Conflict]:
    by_spelling: dict[tuple[str, ...], Intrinsic] = {}
    by_operation: dict[tuple[object, ...], Intrinsic] = {}
    instructions = {record.mnemonic: record for record in records if not record.is_composite}
    for record in records:
        if record.is_composite and (old := instructions.get(record.mnemonic)):
            message = f"the composite {record.id} looks like a {record.mnemonic} instruction"
            yield "invalid-name", message, "start its name with another word", record, old
        operation = record.operation_key.partition(" #")[0], record.signature.type_texts
        if (old := by_operation.setdefault(operation, record)).id != record.id:
            message = f"{record.id} and {old.id} are the same instruction"
            yield "duplicate-instruction", message, "remove one", record, old
        old = by_spelling.setdefault(platform.spelling(record.opcode, lenient=False), record)
        if old.opcode != record.opcode:
            message = f"{record.opcode} and {old.opcode} are two spellings of one instruction"
            remedy = "keep one, in the modifier order of the manual's syntax line"
            yield "duplicate-instruction", message, remedy, record, old
