"""Counts over a log of any size."""

from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Tally(Generic[Key]):
    """Keeps the commonest keys. `total` is exact; once keys have been dropped, a key's count may be too low."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.total = 0
        self.counts: Counter[Key] = Counter()

    def add(self, key: Key) -> None:
        self.total += 1
        self.counts[key] += 1
        if len(self.counts) > 2 * self.room:
            self.counts = Counter(dict(self.counts.most_common(self.room)))
