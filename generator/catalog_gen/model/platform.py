"""Platform facts: targets, PTX versions, state spaces and gates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from catalog_gen.diagnostics import Site
from catalog_gen.model.effects import Effects
from catalog_gen.model.faults import Fault
from catalog_gen.model.hardware import Hardware
from catalog_gen.model.matrix import FragmentLayouts
from catalog_gen.model.types import Type
from catalog_gen.model.vocabulary import Vocabulary


class PtxVersion(NamedTuple):
    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> "PtxVersion":
        major, minor = text.split(".")
        return cls(int(major), int(minor))

    @property
    def number(self) -> int:
        """91 for 9.1, as in LLVM's `+ptx91`."""
        return self.major * 10 + self.minor

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True, slots=True)
class Release:
    """The first tools that know a PTX version. `llvm` is None where that is not known."""

    cuda: str
    llvm: int | None
    is_pinned: bool = True
    """Whether the pinned ptxas knows the version."""


class Toolkit(NamedTuple):
    """A CUDA release, and the newest PTX that it assembles."""

    name: str
    ptx: PtxVersion
    ptxas: str = ""
    """The full version of its ptxas, if that can be installed."""


class Driver(NamedTuple):
    """A driver branch, the CUDA release that it came with, and the newest PTX that it compiles."""

    branch: int
    cuda: str
    ptx: PtxVersion


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    sm: int
    suffix: str
    family: str | None
    first_ptx: PtxVersion
    llvm: int | None = None
    """The first LLVM major that knows it, where that is later than its first PTX version's."""
    dropped: str | None = None
    """The first CUDA release that no longer has it. The pinned ptxas then lacks it too."""
    last_ptx: PtxVersion | None = None
    """The newest version of the releases before that one."""

    def has(self, ptx: PtxVersion) -> bool:
        return self.first_ptx <= ptx <= (self.last_ptx or ptx)


@dataclass(frozen=True, slots=True)
class Rename:
    to: str
    since: str


@dataclass(frozen=True, slots=True)
class Space:
    """A state space. Where `pointer` is false, wrappers take its addresses as integers."""

    name: str
    bits: int
    llvm: int
    pointer: bool


@dataclass(frozen=True, slots=True)
class Clause:
    """A PTX floor, and exactly one of a minimum SM, families or exact targets.

    A family is named by its first member that has the feature: `sm_103f` means the `f` and `a`
    targets of sm_103 and of later members of its family.
    """

    ptx: PtxVersion
    min_sm: int | None = None
    families: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()


class Need(NamedTuple):
    """One true sentence about a gate: the targets in `where` pass from this PTX version."""

    ptx: PtxVersion
    where: str


@dataclass(frozen=True, slots=True, eq=False)
class Gate:
    """A choice of clauses. Records share gate objects, so identity is equality.

    `floors` maps each target that passes, in the platform's order, to its lowest PTX version.
    """

    name: str
    clauses: tuple[Clause, ...]
    floors: Mapping[str, PtxVersion]
    site: Site | None = field(default=None, repr=False)
    defect: "Defect | None" = None
    """Set where ptxas accepts the text but cannot compile it right. No target then passes."""
    needs: tuple[Need, ...] = ()
    """The clauses in words. A clause's own floor may be too old for a target that it names."""
    pinned_floors: Mapping[str, PtxVersion] = field(default_factory=dict)
    """`floors` without the dropped targets, which no pinned tool can be asked about."""
    spares_pinned: bool = False
    """Whether it refuses nothing on the pinned targets."""

    @property
    def checked(self) -> "Gate":
        """Where ptxas's check of the text passes."""
        return self.defect.accepted if self.defect else self

    def allows(self, target: str, ptx: PtxVersion) -> bool:
        return target in self.floors and self.floors[target] <= ptx

    def __str__(self) -> str:
        if self.defect:
            return f"a ptxas that can compile it: the pinned release {self.defect}"
        needs = (f"PTX {need.ptx} on {need.where}" for need in self.needs)
        return ", or ".join(needs) or "its portable name, since it is no instruction"


@dataclass(frozen=True, slots=True)
class Defect:
    """ptxas accepts an instruction, and then drops the modifier `ignored` or else crashes."""

    accepted: Gate
    ignored: str

    def __str__(self) -> str:
        return f"ignores .{self.ignored}" if self.ignored else "crashes"


class HiddenState(NamedTuple):
    """State that no operand names, such as the carry flag, and the words that touch it."""

    name: str
    set_by: frozenset[str]
    read_by: frozenset[str]


class Shorthand(NamedTuple):
    """In an opcode with all of `words`, writing `defaults` changes nothing."""

    words: frozenset[str]
    defaults: frozenset[str]
    is_lenient: bool
    """Whether a catalog may hold both spellings."""
    is_paired: bool
    """Whether one of the defaults is invalid without the others."""


@dataclass(frozen=True, slots=True, eq=False)
class Platform:
    """Everything in catalog/. Targets and releases ascend; `aliases` has lower-case keys."""

    targets: Mapping[str, Target]
    renamed: Mapping[str, Rename]
    releases: Mapping[PtxVersion, Release]
    types: Mapping[str, Type]
    aliases: Mapping[str, str]
    spaces: Mapping[str, Space]
    layouts: frozenset[str]
    synchronising: frozenset[str]
    collective: frozenset[str]
    ordering: frozenset[str]
    changing: frozenset[str]
    brings: Mapping[str, Effects]
    hidden_state: tuple[HiddenState, ...]
    synonyms: Mapping[str, str]
    not_synonyms: Mapping[str, Sequence[frozenset[str]]]
    """In an opcode with all the words of one of its sets, a synonym means only itself."""
    shorthands: Mapping[str, Sequence[Shorthand]]
    """By mnemonic, the one with the most words first."""
    choices: Mapping[str, str]
    """What a word chooses, such as the scope. An opcode makes each choice once."""
    vocabulary: Vocabulary
    glue: tuple[str, ...]
    unwrapped: frozenset[str]
    phrases: Mapping[str, Sequence[str]]
    """ptxas's words for a feature, and patterns of the modifiers that it may mean."""
    fragments: FragmentLayouts
    hardware: Hardware
    drivers: tuple[Driver, ...]
    gates: Mapping[str, Gate]
    toolkits: Mapping[str, Toolkit]
    """The CUDA releases whose ptxas can be installed, the oldest first."""
    withheld: Mapping[str, Target]
    """The dropped targets, where the project's evidence never saw them."""
    faults: tuple[Fault, ...]

    @property
    def newest_ptx(self) -> PtxVersion:
        """The newest version that the pinned ptxas has."""
        return max(ptx for ptx, release in self.releases.items() if release.is_pinned)

    @property
    def pinned_targets(self) -> list[str]:
        return [name for name, target in self.targets.items() if not target.dropped]

    def most_capable(self, sm: int) -> str:
        """The target with every feature of a chip. The platform may not know it."""
        return f"sm_{sm}a" if f"sm_{sm}a" in self.targets else f"sm_{sm}"

    def versions_for(self, target: str) -> list[PtxVersion]:
        """Up to `newest_ptx`."""
        has = self.targets[target].has
        return [ptx for ptx, release in self.releases.items() if release.is_pinned and has(ptx)]

    def faults_of(self, opcode: str) -> list[Fault]:
        """`opcode` is an intrinsic's own, without qualifiers."""
        return [fault for fault in self.faults if fault.opcodes.fullmatch(opcode)]

    def toolkits_for(self, target: str) -> list[Toolkit]:
        known = self.targets.get(target) or self.withheld[target]
        return [toolkit for toolkit in self.toolkits.values() if known.has(toolkit.ptx)]

    def spelling(self, opcode: str, *, lenient: bool = True) -> tuple[str, ...]:
        """A key that is equal for every spelling of one opcode.

        Modifiers may come in any order, except types, layouts and state spaces. Synonyms and
        defaults make no difference.
        """
        words = opcode.lower().split(".")
        if not self.synonyms.keys().isdisjoint(words):
            words = ".".join([self._meaning(word, words) for word in words]).split(".")
        mnemonic, *modifiers = words
        for shorthand in self.shorthands.get(mnemonic, ()):
            if shorthand.words.issubset(words) and (lenient or not shorthand.is_lenient):
                written = shorthand.defaults.intersection(modifiers)
                if shorthand.is_paired and written != shorthand.defaults:
                    break
                for default in written:
                    # Beside a rival, a default makes the opcode invalid, and not that rival's.
                    if [*map(self._choice, modifiers)].count(self._choice(default)) == 1:
                        modifiers.remove(default)
                break
        ordered: tuple[list[str], ...] = ([], [], [])
        free = []
        for modifier in modifiers:
            if modifier in self.types:
                ordered[0].append(modifier)
            elif modifier in self.layouts:
                ordered[1].append(modifier)
            elif modifier in self.spaces:
                ordered[2].append(modifier)
            else:
                free.append(modifier)
        return (mnemonic, *sorted(free), *ordered[0], *ordered[1], *ordered[2])

    def _meaning(self, word: str, words: Sequence[str]) -> str:
        if word not in self.synonyms:
            return word
        is_literal = any(each.issubset(words) for each in self.not_synonyms.get(word, ()))
        return word if is_literal else self.synonyms[word]

    def _choice(self, word: str) -> str:
        return self.choices.get(word) or word.rpartition("::")[0] or word

    @staticmethod
    def target_name(text: str) -> str:
        """`SM_90A`, `sm90a`, `compute_90a`, `9.0a` and `90a` all name sm_90a."""
        name = text.strip().lower()
        number = re.fullmatch(r"(?:(?:sm|compute)[_-]?)?(\d{1,2})\.?(\d[af]?)", name)
        return f"sm_{number[1]}{number[2]}" if number else name
