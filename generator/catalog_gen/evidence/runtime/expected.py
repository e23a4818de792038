"""Digests of expected outputs, each worked out once."""

import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

from catalog_gen.evidence.run import Run
from catalog_gen.evidence.runtime.checks.check import MOST_JUDGED_BYTES, Check
from catalog_gen.evidence.runtime.judged import faults
from catalog_gen.evidence.store import entry_key
from catalog_gen.model import Intrinsic, Route
from catalog_gen.shipped.runner import formats

_TITLE = "runtime: expected outputs"
_WORTH_PROCESSES = 200
_NEIGHBOURS = 32
_inherited: list[Check] = []
"""Filled only in a worker process."""


class Planned(NamedTuple):
    record: Intrinsic
    route: Route
    check: Check

    @property
    def key(self) -> str:
        return entry_key(self.record, self.route)

    @property
    def question(self) -> tuple[str, ...]:
        """Equal for the routes of a record, unless their checks cover different things. In this
        order, neighbours share their inputs."""
        return (*(buffer.name for buffer in self.check.inputs), self.record.id, self.check.coverage)


class Expectation(NamedTuple):
    digest: str
    piece_sums: str


class Expectations:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._known: dict[tuple[str, ...], Expectation] = {}

    def of(self, plan: Sequence[Planned]) -> list[Expectation]:
        checks = {item.question: item.check for item in plan}
        new = sorted(checks.keys() - self._known.keys())
        answers = _compute_all(self._run, [checks[question] for question in new])
        self._known.update(zip(new, answers, strict=True))
        return [self._known[item.question] for item in plan]


def _compute_all(run: Run, checks: Sequence[Check]) -> list[Expectation]:
    """In processes, as this is short NumPy calls that threads take turns at. Checks hold closures,
    which only a fork can pass on."""
    if run.jobs == 1 or len(checks) < _WORTH_PROCESSES or sys.platform != "linux":
        return run.map(_TITLE, _compute, checks)
    answers = []
    pool = ProcessPoolExecutor(run.jobs, get_context("fork"), _inherited.extend, (checks,))
    try:
        for answer in pool.map(_compute_inherited, range(len(checks)), chunksize=_NEIGHBOURS):
            answers.append(answer)
            run.progress(_TITLE, len(answers), len(checks))
    finally:
        pool.shutdown(cancel_futures=True)
    return answers


def _compute_inherited(number: int) -> Expectation:
    return _compute(_inherited[number])


def _compute(check: Check) -> Expectation:
    output = check.expected().tobytes()
    assert len(output) == check.output_size, f"{len(output)} bytes, not {check.output_size}"
    if check.judge:
        assert len(output) <= MOST_JUDGED_BYTES, "a judged output comes back whole: keep it small"
        assert not faults(check, output).size, "the judge refuses the expected output"
        blank = bytes([formats.UNWRITTEN]) * len(output)
        assert faults(check, blank).size, "the judge passes a kernel that does nothing"
    return Expectation(formats.content_digest(output), formats.piece_sums(output))
