"""Judges what a GPU wrote against what is expected today, and records the passes."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from catalog_gen.diagnostics import Diagnostic, Report, quoted
from catalog_gen.evidence.runtime.check import Check
from catalog_gen.evidence.runtime.expected import expectation
from catalog_gen.evidence.runtime.kinds import check_for
from catalog_gen.evidence.runtime.results_file import Result, read_results
from catalog_gen.evidence.runtime.runner import formats
from catalog_gen.evidence.runtime_stage import gpu_tool, label_for, passes, probe_digest
from catalog_gen.evidence.stage import Run, entry_key
from catalog_gen.evidence.store import Entry, EvidenceFile, Tool

SHOWN_ROWS = 4


def import_results(run: Run, path: Path, shown: int = SHOWN_ROWS) -> Iterator[str]:
    """Each check stands alone: passes are recorded, and then the others are raised together."""
    results = read_results(path, run.catalog)
    routes = {entry_key(r, route): (r, route) for r in run.catalog.intrinsics for route in r.routes}
    gpu = gpu_tool(results.gpu.name, results.gpu.sm)
    report = Report()
    verdicts: dict[str, Entry | None] = {}
    stale, unfinished = [], []
    for number, (key, result) in enumerate(results.checks.items(), start=1):
        run.progress("runtime: comparing", number, len(results.checks))
        if key not in routes or result.probe != probe_digest(*routes[key]):
            stale.append(quoted(key))
            continue
        record, route = routes[key]
        check = check_for(record, route)
        if not check or result.job != check.job or results.target not in route.gate.floors:
            stale.append(quoted(key))
        elif not result.output:
            unfinished.append(f"{key}: {quoted(result.error)}")
        elif result.output == expectation(check).digest:
            built = f"{results.target} by {results.assembler}"
            outcome = {"built": built, "inputs": check.coverage, "output": result.output}
            verdicts[key] = Entry(result.probe, outcome)
        else:
            verdicts[key] = None
            message = f"{key} gave other bits than expected on the {gpu.name}"
            remedy = "correct the route or the model; after a change to the model, import again"
            notes = _differences(check, result, shown)
            report.add(Diagnostic("runtime-mismatch", message, remedy, record.site, notes=notes))
    _save(run, gpu, verdicts)

    again = "run a new bundle; `catalog-gen evidence bundle DIR --missing` packs just these"
    for rule, names, what in (
        ("results-stale", stale, "changed or went away after the bundle was built"),
        ("runtime-unfinished", unfinished, "did not run to the end"),
    ):
        if names:
            message = f"{len(names)} of the checks {what}"
            report.add(Diagnostic(rule, message, again, notes=tuple(names[:shown])))
    recorded = sum(entry is not None for entry in verdicts.values())
    yield f"{gpu}: recorded {recorded}, refused {len(results.checks) - recorded}"
    report.raise_if_any()


def replay(run: Run) -> Iterator[str]:
    """Hold today's expected outputs to the digests that GPUs returned. This needs no GPU."""
    report = Report()
    compared = 0
    records = sorted(run.records, key=lambda r: [v.type.name for v in r.signature.arguments])
    for number, record in enumerate(records, start=1):
        for route in record.routes:
            for file, outcome in passes(run.store, record, route):
                compared += 1
                check = check_for(record, route)
                if not check or expectation(check).digest != outcome["output"]:
                    key = entry_key(record, route)
                    message = f"the expected output of {key} is not what the {file.tool.name} gave"
                    remedy = "undo the change to the model or the check, or run it with --force"
                    report.error("runtime-mismatch", message, remedy, record.site)
        run.progress("runtime: comparing", number, len(records))
    yield f"runtime: {compared - len(report)} of {compared} recorded outputs are still expected"
    report.raise_if_any()


def _differences(check: Check, result: Result, shown: int) -> tuple[str, ...]:
    """Rows from the samples, spread evenly over them, so that each kind of fault has a chance."""
    expected = np.ascontiguousarray(check.expected()).reshape(-1)
    expected = expected.view(f"<u{expected.itemsize}")
    per_piece = formats.piece_size(check.output_size) // expected.itemsize
    wrong: list[tuple[int, int]] = []
    for piece, text in result.samples:
        with suppress(ValueError, zlib.error):
            got = np.frombuffer(formats.unpack_piece(text, check.output_size), expected.dtype)
            start = piece * per_piece
            places = np.flatnonzero(got != expected[start : start + per_piece])
            wrong += zip((start + places).tolist(), got[places].tolist(), strict=True)
    if not wrong:
        return ("no sample differs: the model has changed since the bundle was built",)
    digits = 2 * expected.itemsize
    return tuple(
        f"{check.describe(at)}: got 0x{bits:0{digits}X}, expected 0x{expected[at]:0{digits}X}"
        for at, bits in wrong[:: -(-len(wrong) // shown)]
    )


def _save(run: Run, gpu: Tool, verdicts: Mapping[str, Entry | None]) -> None:
    """A mismatch, given as None, withdraws an earlier pass on the same model of GPU."""
    label = label_for(gpu)
    for family, records in run.catalog.families.items():
        keys = [entry_key(record, route) for record in records for route in record.routes]
        if verdicts.keys().isdisjoint(keys):
            continue
        file = run.store.load(family, label)
        merged = {**(file.entries if file else {}), **verdicts}
        entries = {key: entry for key in keys if (entry := merged.get(key))}
        if entries or file:
            run.store.save(EvidenceFile(family, label, gpu, entries))
