"""Keeps tables small: what repeats is stored once, and rows give its position."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)


class Pool(dict[_Item, int], Generic[_Item]):
    """Numbers items in the order of their first use."""

    def __missing__(self, item: _Item) -> int:
        self[item] = number = len(self)
        return number


class Phrases(Pool[str]):
    def of(self, text: str, ends: str = ",;:.") -> list[int]:
        """The phrases that give the text when they are joined by spaces."""
        for end in ends:  # No admitted text holds a NUL.
            text = text.replace(f"{end} ", f"{end}\0")
        return [self[phrase] for phrase in text.split("\0")]
