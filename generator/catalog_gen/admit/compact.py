"""The compact shard for packed bf16x2 to FP8: a closed table that stands for a general shard."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from catalog_gen.admit.shard_schema import RuntimeValidation
from catalog_gen.diagnostics import Report, Site, did_you_mean, quoted, read_toml
from catalog_gen.diagnostics.schema import Strict, validate

COMPACT_SCHEMA = 65
_TABLE = "packed_conversion_fp8_bf16x2"


class CompactTable(Strict):
    fp8_formats: list[str]
    relu_variants: bool
    product_count: int
    runtime_validation: RuntimeValidation


class CompactShardSpec(Strict):
    schema_version: Literal[65] = Field(alias="schema")
    family: Literal["packed_conversion"]
    table: CompactTable = Field(alias=_TABLE)


def expand_compact(data: dict[str, Any], site: Site) -> tuple[dict[str, Any], Site]:
    """The general shard that `data` stands for, and a site that points back at the compact one."""
    general, _ = read_toml(Path(__file__).with_name(f"{_TABLE}.toml"), _TABLE)
    (form,) = general["form"]
    report = Report()
    with report.collecting():
        table = validate(CompactShardSpec, data, site).table
    site = site.at(_TABLE)
    # A malformed key does not hide the errors of the others.
    malformed = {problem.site.keys[:2] for problem in report if problem.site}
    if (_TABLE,) not in malformed:
        sound = {key: each for key, each in data[_TABLE].items() if (_TABLE, key) not in malformed}
        _check_closed(sound, form, site, report)
    report.raise_if_any()

    form["runtime_validation"] = table.runtime_validation
    # The claim is the only thing in the general form that the author can get wrong.
    blamed = site.at("runtime_validation") if table.runtime_validation == "executed" else site
    return general, Site(site.file, known_line=blamed.line)


def _check_closed(table: dict[str, Any], form: dict[str, Any], site: Site, report: Report) -> None:
    formats, seen, earlier = form["axes"]["dst"], set(), len(report)
    for index, name in enumerate(table.get("fp8_formats", formats)):
        where = site.at("fp8_formats", index)
        if name not in formats:
            message = f"{quoted(name)} is not an FP8 format"
            report.error("unknown-axis-value", message, did_you_mean(name, formats), where)
        elif name in seen:
            message = f"{quoted(name)} appears twice"
            report.error("repeated-axis-value", message, "remove one", where)
        seen.add(name)
    if len(report) == earlier and (missing := [name for name in formats if name not in seen]):
        message = f"fp8_formats lacks {', '.join(map(quoted, missing))}"
        remedy = f"set fp8_formats = {quoted(formats)}"
        report.error("missing-axis-value", message, remedy, site.at("fp8_formats"))
    if not table.get("relu_variants", True):
        message = "this shard always has the relu variants"
        remedy = "set relu_variants = true"
        report.error("missing-axis-value", message, remedy, site.at("relu_variants"))
    count = form["product_count"]
    if (stated := table.get("product_count", count)) != count:
        message = f"the shard gives {count} intrinsics, but product_count is {stated}"
        remedy = f"set product_count = {count}"
        report.error("wrong-product-count", message, remedy, site.at("product_count"))
