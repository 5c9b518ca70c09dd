"""Weighs `Links` by a perturbed structured perceptron, with the engine finding each rival.

For a document with gold g, the rival y is its best labeling once Gumbel noise is added to its
scores, which is nearly a sample from the model (Papandreou and Yuille 2011). The weights move by
AdaGrad along f(g) - f(y), where f counts each condition with each relation, and the result is an
average of all steps in which the later ones count more.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...clues.board import Board, Boards
from ...clues.opening_bias import unbiased
from ...text.spans import SpanLabels
from ..evidence import ENGINE, Evidence, Fitter, size
from .links import RELATIONS, Links, link, mentions_in, relation_tables
from .mentions import CONDITIONS, OF_REPEATS, Mentions, mention_finder

_SHORTEST_DOCUMENT = 60  # The mean length from which lone sequences count as documents.
_LEAST_PAIRS = 100  # Fewer cannot show a gain.
_LEAST_USES = 2  # Passages, and sequences. A rarer word may be private, so it is not saved.
_PASSES, _MOST_PASSES = 2, 12  # On hundreds of documents, six do no better than two.
_LEAST_STEPS = 300  # A few documents are passed over more often, to let the weights grow.
_NOISE = 0.85  # From 0.7 to 1 does as well; 0.5, or a margin in its place, loses 0.2 F1.
_RATE, _RARE_RATE = 0.15, 0.4  # Aliases and lists are rarer than repeats, and need larger weights.
_FIRST_SQUARES = 5.0  # AdaGrad's sum starts here, so that one rare pair moves little.


class _Case(NamedTuple):
    """A passage that has pairs. `counts` are those of its gold, as `_count` gives them."""

    board: Board
    mentions: Mentions
    counts: NDArray[np.float64]
    weight: float
    fold: int


def link_fitter(evidence: Evidence) -> Fitter | None:
    """None unless there are documents, or sequences as long, with enough pairs."""
    meaning, passages, examples = evidence.meaning, evidence.passages, evidence.examples
    if len(examples) == len(passages) and size(examples) < _SHORTEST_DOCUMENT * len(examples):
        return None
    frequencies = _frequencies(evidence)
    # Each passage must look new, so its own use of a word does not count.
    others = {word: count - 1 for word, count in frequencies.items() if count > _LEAST_USES}
    texts, boards = [passage.fragments for passage in passages], Boards.of(evidence.boards)
    found = mentions_in(texts, boards, meaning, mention_finder(others))
    if sum(len(pairs) for pairs, _ in found) < _LEAST_PAIRS:
        return None
    weights = np.bincount(evidence.owners, evidence.weights) / np.bincount(evidence.owners)
    cases = [
        _Case(
            Board(passage.board.scores, unbiased(passage.board.clues)),
            mentions,
            _count(mentions, np.concatenate(passage.completed()), meaning),
            weight,
            passage.fold,
        )
        for passage, mentions, weight in zip(passages, found, weights, strict=True)
        if len(mentions[0])
    ]
    counts = np.sum([case.counts for case in cases], axis=0).astype(np.int32)

    def fit(left_out: int | None) -> Links:
        fitted = _train([case for case in cases if case.fold != left_out], meaning)
        return Links(meaning, fitted, counts, frequencies if left_out is None else others)

    return fit


def _frequencies(evidence: Evidence) -> dict[str, int]:
    """How many passages hold each lower-cased word, for the words that may be saved."""
    sources: defaultdict[int, list[str]] = defaultdict(list)
    for example in evidence.examples:
        sources[example.source] += example.fragments
    by_passage, by_source = (
        Counter(chain.from_iterable(set(map(str.lower, words)) for words in texts))
        for texts in ((passage.fragments for passage in evidence.passages), sources.values())
    )
    kept = (word for word, n in by_passage.items() if min(n, by_source[word]) >= _LEAST_USES)
    return {word: by_passage[word] for word in sorted(kept)}  # Sorted, they spell out no text.


def _train(cases: Sequence[_Case], meaning: SpanLabels) -> NDArray[np.float64]:
    rng = np.random.default_rng(0)  # The cases come in an order that the user's seed drew.
    weights, mean = np.zeros((2, len(CONDITIONS), len(RELATIONS)))
    squares = np.full_like(weights, _FIRST_SQUARES)
    rates = np.where(OF_REPEATS, _RATE, _RARE_RATE)[:, None]
    passes = np.clip(_LEAST_STEPS // max(len(cases), 1), _PASSES, _MOST_PASSES)
    for done, k in enumerate(np.concatenate([rng.permutation(len(cases)) for _ in range(passes)])):
        board, mentions, wanted, weight, _ = cases[k]
        scores = board.scores + _NOISE * rng.gumbel(size=board.scores.shape)
        clues = board.clues + link([mentions], weights, meaning)[0]
        rival = ENGINE.label(scores, clues, logits=True).labels
        gain = weight * (wanted - _count(mentions, rival, meaning))
        # Two uses of one word are alike, so it cannot matter which of them is in the span.
        gain[OF_REPEATS, :2] = gain[OF_REPEATS, :2].sum(axis=1, keepdims=True)
        squares += gain**2
        weights += rates * gain / np.sqrt(squares)
        mean += (weights - mean) * 2 / (done + 2)
    return np.asarray(mean)


def _count(
    mentions: Mentions, labels: NDArray[np.int64], meaning: SpanLabels
) -> NDArray[np.float64]:
    """How many pairs meet each condition and have each relation."""
    pairs, conditions = mentions
    first, second = labels[pairs.T]
    meets = np.zeros((len(pairs), len(CONDITIONS) + 1))  # The last column takes the padding.
    meets[np.arange(len(pairs))[:, None], conditions] = 1
    return np.asarray((relation_tables(meaning)[:, first, second] @ meets).T[:-1])
