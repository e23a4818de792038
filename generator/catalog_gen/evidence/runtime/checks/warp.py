"""Checks of exchanges, votes and reductions among a warp's lanes.

Some warps act as a whole and others as two groups, each lane passing its own group's mask.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from catalog_gen.evidence.runtime.checks.check import Check, Form
from catalog_gen.evidence.runtime.checks.threads import THREADS, thread_check
from catalog_gen.shipped.runner.buffers import Words, splitmix64

_ALL = 0xFFFFFFFF
_COVERAGE = f"{THREADS // 32} warps, whole and split in two"
_SPLITS = (_ALL, _ALL, _ALL, _ALL, 0x0000FFFF, 0x55555555, 0x80000001, 0x0F3C9A01)
# A shuffle may only read from a member, so its groups are whole segments.
_SEGMENTS = ((32, _ALL), (32, _ALL), (16, _ALL), (16, 0xFFFF), (8, 0xFF00), (4, 0xF0F0), (2, _ALL))

_INFINITY, _NAN = 0x7F800000, 0x7FFFFFFF
_FLOATS = (
    (),
    (0, 0x80000000),
    (0x7FC00000, 0xFFFFFFFF, 0x7F800001),
    (0xFFC00001, 0xBF800000, 0xC0000000, 0x80000001),
    (),
    (0xFF800000, _INFINITY, 0, 1),
    (0x80000001, 0x80000002, 0x807FFFFF),
    (_NAN, 0x3F800000, 0x40000000, 1),
)
"""What each warp's lanes draw from, if not from all bits."""

Group = Mapping[int, int]
"""The value of each lane in a mask."""

_VOTES: Mapping[str, Callable[[Group], int]] = {
    "all": lambda group: all(group.values()),
    "any": lambda group: any(group.values()),
    "uni": lambda group: len(set(group.values())) == 1,
    "ballot": lambda group: _lanes_with(group, 1),
}
_REDUCTIONS: Mapping[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_SOURCES: Mapping[str, Callable[[int, int, int], int]] = {
    "up": lambda own, operand, width: own - operand,
    "down": lambda own, operand, width: own + operand,
    "bfly": lambda own, operand, width: own ^ operand,
    "idx": lambda own, operand, width: own - own % width + operand % width,
}


def shuffle(form: Form) -> Check:
    mode = form.parameters["mode"]
    values = _seeded(1) >> np.uint64(64 - form["result"].type.bits)
    rows, sources, in_range = [], [], []
    for thread, drawn in enumerate(_seeded(2).tolist()):
        warp, own = divmod(thread, 32)
        width, split = _SEGMENTS[warp % len(_SEGMENTS)]
        operand = drawn % (32 if split == _ALL else width)
        first, source = own - own % width, _SOURCES[mode](own, operand, width)
        # Only one end of the segment is a bound, so a butterfly may reach earlier segments.
        valid = source >= first if mode == "up" else source < first + width
        clamp = (32 - width) << 8 | (0 if mode == "up" else 31)
        rows.append((operand, clamp, _mask_of(own, split)))
        sources.append(thread - own + source if valid else thread)
        in_range.append(valid)
    lane, clamps, members = np.array(rows, np.uint64).T
    arguments = {"value": values, "lane": lane, "clamp": clamps, "members": members}
    results = {"result": values[sources], "in_range": np.array(in_range, np.uint64)}
    return thread_check(form, arguments, lambda _: results, _COVERAGE)


def vote(form: Form) -> Check:
    outcome = _VOTES[form.parameters["mode"]]
    values = _agreeing(_seeded(1) % np.uint64(2), 0, 1)
    return _collective(form, values, lambda group, _: [outcome(group)])


def matching(form: Form) -> Check:
    # Two bits at the ends of the type, so that a narrower comparison gives other groups.
    top = 1 << form["value"].type.bits - 1
    values = _agreeing(_seeded(1) & np.uint64(top | 1), top, 1)

    def outcome(group: Group, own: int) -> list[int]:
        if form.parameters["mode"] == "any":
            return [_lanes_with(group, own)]
        agree = len(set(group.values())) == 1
        return [_lanes_with(group, own) * agree, agree]

    return _collective(form, values, outcome)


def reduction(form: Form) -> Check:
    combine = _REDUCTIONS[form.parameters["op"]]
    is_signed = form["result"].type.carrier == "i32"

    def outcome(group: Group, _: int) -> list[int]:
        numbers = (bits - (is_signed * (bits >> 31) << 32) for bits in group.values())
        return [reduce(combine, numbers) & _ALL]

    # Some bits are fixed across each warp, or `and` and `or` would give nothing but 0 and ~0.
    fixed = np.repeat(_seeded(2)[::32], 32)
    values = (_seeded(1) & np.uint64(0xF0F0F0F0)) | (fixed & np.uint64(0x0F0F0F0F))
    return _collective(form, values, outcome)


def float_extreme(form: Form) -> Check:
    choose, kept = _REDUCTIONS[form.parameters["op"]], _ALL >> bool(form.parameters.get("abs"))

    def outcome(group: Group, _: int) -> list[int]:
        numbers = [bits & kept for bits in group.values() if bits & _NAN <= _INFINITY]
        if not numbers or (form.parameters.get("nan") and len(numbers) < len(group)):
            return [_NAN]
        # Sign and magnitude as one integer, with -0 just below +0.
        extreme = reduce(choose, (~(bits & _NAN) if bits >> 31 else bits for bits in numbers))
        return [extreme if extreme >= 0 else ~extreme | 1 << 31]

    seeded = (_seeded(1) >> np.uint64(32)).tolist()
    values = [
        pool[bits % len(pool)] if (pool := _FLOATS[thread // 32]) else bits
        for thread, bits in enumerate(seeded)
    ]
    return _collective(form, np.array(values, np.uint64), outcome)


def election(form: Form) -> Check:
    """Which lane wins is not specified. So the kernel reports that one did, and was named.

    A fallback must choose as Hopper does: the lowest.
    """
    if not form.route.is_native:
        return _lowest_lane(form)
    leader, won, members = map(form.register, ("leader", "is_leader", "members"))
    after = [
        f"setp.ne.u32 %p, {won}, 0; vote.sync.ballot.b32 {won}, %p, {members};",
        f"shr.b32 {leader}, {won}, {leader}; popc.b32 {won}, {won};",
    ]
    results = dict.fromkeys(("leader", "is_leader"), np.ones(THREADS, np.uint64))
    arguments = {"members": _members()}
    return thread_check(form, arguments, lambda _: results, _COVERAGE, after=after)


def _lowest_lane(form: Form) -> Check:
    members = _members()
    lowest = np.array([(mask & -mask).bit_length() - 1 for mask in members.tolist()], np.uint64)
    results = {"leader": lowest, "is_leader": (lowest == np.arange(THREADS) % 32).astype(np.uint64)}
    coverage = f"{_COVERAGE}; the lowest lane must win"
    return thread_check(form, {"members": members}, lambda _: results, coverage)


def active_lanes(form: Form) -> Check:
    masks = np.array([_ALL] * 32 + [0x7FF] * 11, np.uint64)
    coverage = "a whole warp and a partial one"
    return thread_check(form, {}, lambda _: {"result": masks}, coverage, threads=len(masks))


def _collective(form: Form, values: Words, outcome: Callable[[Group, int], Sequence[int]]) -> Check:
    """`outcome` gives a lane's results from its group and its own value."""
    members = _members()

    def results() -> dict[str, Words]:
        rows, numbers = [], values.tolist()
        for thread, mask in enumerate(members.tolist()):
            warp = numbers[thread - thread % 32 :]
            group = {lane: warp[lane] for lane in range(32) if mask >> lane & 1}
            rows.append(outcome(group, numbers[thread]))
        return dict(zip(("result", "all_equal"), np.array(rows, np.uint64).T, strict=False))

    arguments = {"value": values, "members": members}
    return thread_check(form, arguments, lambda _: results(), _COVERAGE)


def _seeded(seed: int) -> Words:
    return splitmix64(seed, THREADS)


def _agreeing(values: Words, *shared: int) -> Words:
    """Makes all lanes of each of the first warps hold one of the `shared` values."""
    return np.concatenate([np.repeat(np.array(shared, np.uint64), 32), values[32 * len(shared) :]])


def _members() -> Words:
    return np.array([_mask_of(lane, split) for split in _SPLITS for lane in range(32)], np.uint64)


def _mask_of(lane: int, split: int) -> int:
    return split if split >> lane & 1 else split ^ _ALL


def _lanes_with(group: Group, value: int) -> int:
    return sum(1 << lane for lane, other in group.items() if other == value)
