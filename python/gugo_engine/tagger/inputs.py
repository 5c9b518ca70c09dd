"""What `tag` and `explain` take: lists of fragments, or raw text to cut into words."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ..errors import InputError
from ..rules import Rules
from ..text.sequences import Featured, as_sequences, listed
from ..text.words import paragraph_starts, word_offsets


class RawText(NamedTuple):
    """A text, and the start and stop of each word."""

    text: str
    offsets: list[tuple[int, int]]


Inputs = Iterable[str | Sequence[str | Mapping[str, Any]] | RawText]


def cut_inputs(
    inputs: Inputs, cut: str = "punctuation", rule_sets: Sequence[Rules] = ()
) -> tuple[list[list[str]], list[RawText | None]]:
    """Each input's fragments and, where it is raw text, the text and its words' offsets."""

    def raw_text(item: object) -> RawText | None:
        if not isinstance(item, str):
            return item if isinstance(item, RawText) else None
        offsets = word_offsets(item, cut)
        for rules in () if cut == "whitespace" else rule_sets:
            offsets = rules.recut(item, offsets)
        return RawText(item, offsets)

    items = listed(inputs, "inputs", "a list, even of one text: [text]")
    raws = list(map(raw_text, items))
    sequences = as_sequences(
        item if raw is None else [raw.text[start:stop] for start, stop in raw.offsets]
        for item, raw in zip(items, raws, strict=True)
    )
    return sequences, raws


def check_texts(sequences: Iterable[Sequence[str]], reader: str = "this model") -> None:
    """For a model or a rule that reads only text, to which a dict without any would be a blank."""
    for fragment in chain.from_iterable(sequences):
        if isinstance(fragment, Featured) and "text" not in fragment.features:
            raise InputError(
                f'{reader} reads only a feature dict\'s "text", and {fragment.features!r:.60} '
                "has none"
            )


def gaps_of(raw: RawText | None) -> list[str] | None:
    """The text before each word, back to the word before it."""
    if raw is None:
        return None
    text, offsets = raw
    return [text[stop:start] for (_, stop), (start, _) in pairwise([(0, 0), *offsets])]


def paragraphs(raw: RawText | None, count: int) -> list[tuple[int, int]]:
    """The start and stop, among `count` fragments, of each stretch with no blank line in it."""
    return list(pairwise([0, *(paragraph_starts(*raw) if raw else ()), count]))
