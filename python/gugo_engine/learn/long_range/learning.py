"""From held-out boards and their gold to the long-range clues that help on them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...clues.board import Board
from ...text.batches import in_batches
from ...text.spans import span_labels as meaning_of
from .evidence import Document, Example, completed
from .model import LongRange
from .perceptron import fit_links
from .ranking import fit_relations
from .relations import MOST_TYPES

_MOST_FRAGMENTS = 200_000  # The weights are few, and more data would only slow the fit.
_MOST_SCORES = 4_000_000  # Fragments times labels.
_LONGEST_DOCUMENT = 600  # Fragments. A longer one is cut between sequences.
_SHORTEST_DOCUMENT = 60  # The mean length from which lone sequences count as documents.
_LEAST_SEQUENCES = 20
_LEAST_WHOLE = 0.9  # With a smaller share of the fragments, whole sequences are not typical.
_STEPS = 4


def learn_long_range(
    labels: Sequence[str],
    span_labels: Sequence[str] | None,
    sequences: Sequence[Sequence[str]],
    gold: Sequence[NDArray[Any]],
    boards: Sequence[Board],
    documents: Sequence[Sequence[int]],
    *,
    weights: Sequence[float] | None = None,
    whole: Sequence[bool] | None = None,
    links: bool = True,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> LongRange:
    """Each board must come from a model that did not train on its sequence.

    `span_labels` say what each label means to a span, where its name does not. `gold` holds -1
    for an unknown label. `documents` list the sequences to learn from. `whole` is false for a
    piece of a longer sequence. A family of clues stays only if it helps in cross-validation, and
    links only with `links`.
    """
    meaning, rng = meaning_of(tuple(span_labels or labels)), np.random.default_rng(seed)
    steps = count(1)

    def step() -> None:
        if progress:
            progress(next(steps), _STEPS)

    def size(members: Iterable[int]) -> int:
        return sum(len(gold[i]) for i in members)

    usable = {i for members in documents for i in members if (gold[i] >= 0).any()}
    usable = {i for i in usable if weights is None or weights[i] > 0}
    uncut = {i for i in usable if whole is None or whole[i]}
    mostly_whole = size(uncut) >= _LEAST_WHOLE * size(usable)
    usable = uncut if mostly_whole else usable
    units = [
        unit
        for members in ([i for i in members if i in usable] for members in documents)
        for unit in in_batches(members, (len(gold[i]) for i in members), _LONGEST_DOCUMENT)
    ]
    found = LongRange.none(labels)
    if units and 0 < len(meaning.type_names) <= MOST_TYPES:
        scales = np.ones(len(gold)) if weights is None else np.array(weights, np.float64)
        scales /= scales[sorted(usable)].mean()

        def example(i: int) -> Example:
            return completed(Example(sequences[i], gold[i].astype(np.int64), boards[i], scales[i]))

        shuffled = [units[k] for k in rng.permutation(len(units))]
        most = min(_MOST_FRAGMENTS, _MOST_SCORES // len(labels))
        chosen = next(in_batches(shuffled, map(size, shuffled), most))
        held_out = [Document([example(i) for i in unit]) for unit in chosen]
        enough = mostly_whole and len(usable) >= _LEAST_SEQUENCES
        if enough and (fitted := fit_relations(held_out, meaning)):
            found, held_out = replace(found, relations=fitted[0]), fitted[1]
        step()
        if links and (len(usable) > len(units) or size(usable) >= _SHORTEST_DOCUMENT * len(units)):
            words = ({text.lower(): 0 for i in unit for text in sequences[i]} for unit in units)
            frequencies = Counter(chain.from_iterable(words))
            found = replace(found, mentions=fit_links(held_out, meaning, frequencies, rng, step))
    if progress:
        progress(_STEPS, _STEPS)
    return found
