"""Which routes have run on which GPU, as the stored evidence says.

An entry says that a GPU ran one route and wrote exactly the expected output. It keeps that
output's digest, so the expectation can be held to the hardware's answer again without a GPU.
Where many outputs are right, `kept` holds the one that was seen; see `judged`.
A flat spelling has an entry of its own, and its intrinsic's lists the `qualifiers` of those.
"""

import re
from collections.abc import Iterator
from functools import cache

from catalog_gen.evidence.meaning import meaning
from catalog_gen.evidence.observations import Level, Observation
from catalog_gen.evidence.store import EvidenceFile, EvidenceStore, Outcome, Tool, digest, entry_key
from catalog_gen.model import Intrinsic, Route

STAGE = "runtime"


def is_outcome(outcome: Outcome) -> bool:
    return outcome.keys() - {"kept", "qualifiers"} == {"built", "inputs", "output"}


def observations(store: EvidenceStore, record: Intrinsic, route: Route) -> Iterator[Observation]:
    for file, outcome in passes(store, record, route):
        text = f"no mismatch on {outcome['inputs']}, built for {outcome['built']}"
        if words := record.qualifiers.owner:
            ran = outcome.get("qualifiers", "").split()
            text += (
                f"; {sum(word in words for word in ran)} of its {len(words)} qualifier values ran"
            )
            if others := [f".{word}" for word in words if word not in ran]:
                text += f" (not {', '.join(others)})"
        yield Observation(STAGE, file.tool, Level.EXECUTED, text)


def passes(
    store: EvidenceStore, record: Intrinsic, route: Route
) -> Iterator[tuple[EvidenceFile, Outcome]]:
    """The fresh entries of one route, one for each GPU. A run counts only where the gate allows."""
    key = entry_key(record, route)
    for file in store.files(record.family, f"{STAGE}-"):
        outcome = key in file.entries and file.fresh(key, probe_digest(record, route))
        if outcome and built_for(outcome) in route.gate.floors:
            yield file, outcome


def built_for(outcome: Outcome) -> str:
    return outcome["built"].partition(" ")[0]


def gpu_tool(name: str, sm: int) -> Tool:
    return Tool(name, f"(sm_{sm})")


def label_for(gpu: Tool) -> str:
    """Each model of GPU has its own files."""
    return "-".join([STAGE, *re.findall(r"[a-z0-9]+", gpu.name.lower())])


@cache
def probe_digest(record: Intrinsic, route: Route) -> str:
    return digest(route.asm.text, meaning(record))
