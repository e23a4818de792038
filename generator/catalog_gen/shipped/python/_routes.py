"""Picks the route for the target that is being compiled for, or says what is missing."""

import warnings

from ._table import Intrinsic, Route, Target, Version, dotted, index, parse_version

PACKAGE = __name__.rpartition(".")[0]


class TargetError(RuntimeError):
    """The target, or its PTX version, lacks the instruction."""


def choose_route(intrinsic: Intrinsic, target: Target, language: str, *, portable: bool) -> Route:
    if route := intrinsic.route_on(target, portable=portable):
        return _native_or_detour(intrinsic, target) if route is intrinsic.routes[0] else route
    needs = intrinsic.requirement(portable=portable)
    if floor := intrinsic.floor_on(target, portable=portable):
        cuda = index()["ptx_versions"][dotted(floor)]["cuda"]
        needs = f"PTX {dotted(floor)} (CUDA {cuda}) on {target.name}"
    if fallback := intrinsic.route_on(target, portable=True):
        advice = f"Use {PACKAGE}.{language}.portable.{intrinsic.name}, which has a fallback here"
        advice += "" if fallback.executed else " (not yet run on a GPU)"
    elif target.name not in index()["targets"]:
        advice = f"{PACKAGE} does not know {target.name}"
    elif intrinsic.chosen and not intrinsic.no_route:
        advice = "A call with qualifiers has no portable fallback"
    else:
        advice = f"It has no portable fallback here. {intrinsic.no_route}".rstrip(". ")
    raise TargetError(
        f"{intrinsic.label_on(target)} needs {needs}, but this kernel is compiled for "
        f"{target.name} with PTX {dotted(target.ptx)}. {advice}."
    )


def _native_or_detour(intrinsic: Intrinsic, target: Target) -> Route:
    """Each language takes its PTX version from its ptxas, so the version tells which that is."""
    for fault in index()["faults"]:
        detour = fault["detours"].get(intrinsic.abi_id)
        if detour is None or target.name not in fault["targets"]:
            continue
        if dotted(target.ptx) in fault["ptx"]:
            if route := next((r for r in intrinsic.routes if r.name == detour), None):
                return route
            warnings.warn(f"{intrinsic.name}: {fault['text']}", RuntimeWarning, stacklevel=1)
    return intrinsic.routes[0]


def newest_ptx_of(cuda: Version) -> Version:
    """The newest PTX version that both a CUDA release and the tables know."""
    versions = index()["ptx_versions"].items()
    return max(parse_version(ptx) for ptx, row in versions if parse_version(row["cuda"]) <= cuda)
