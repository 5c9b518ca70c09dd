"""The text that shares one board, cut once."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

Ranges = list[tuple[int, int]]


class RawText(NamedTuple):
    """A text, and the start and stop of each word in it."""

    text: str
    offsets: Ranges

    def gaps(self) -> list[str]:
        """The text before each word, back to the word before it."""
        text, offsets = self
        return [text[stop:start] for (_, stop), (start, _) in pairwise([(0, 0), *offsets])]


class Document:
    """Some of the caller's sequences, end to end. Most often there is just one.

    `indices` are their places in the caller's list, and `raws` their raw texts, where they were
    given as such. `parts` are what a model reads one at a time: the sequences or, so that no span
    crosses a blank line, their paragraphs.
    """

    __slots__ = ("fragments", "indices", "parts", "raws", "sequences")

    def __init__(
        self,
        indices: Sequence[int],
        sequences: Sequence[list[str]],
        raws: Sequence[RawText | None],
        parts: Sequence[list[str]],
    ) -> None:
        self.indices, self.sequences, self.raws, self.parts = indices, sequences, raws, parts
        self.fragments = sequences[0] if len(sequences) == 1 else [*chain.from_iterable(sequences)]

    def ranges(self) -> Ranges:
        """The start and stop of each sequence among `fragments`."""
        return ranges_of(self.sequences)

    def part_ranges(self) -> Ranges:
        return ranges_of(self.parts)

    def split(self, rows: Any) -> Iterable[tuple[int, Any]]:
        """Each sequence's index, and its share of a list or array with a row for each fragment."""
        if len(self.indices) == 1:
            return ((self.indices[0], rows),)
        return zip(self.indices, [rows[start:stop] for start, stop in self.ranges()], strict=True)


NO_TEXT = Document((), (), (), ())


def ranges_of(rows: Iterable[Any]) -> Ranges:
    """The start and stop of each row, were they laid end to end."""
    return list(pairwise(accumulate(map(len, rows), initial=0)))
