"""Weighs `links` by a perturbed structured perceptron, with the engine finding each rival.

For a document with gold g, the rival y is its best labeling once Gumbel noise is added to its
scores, which is nearly a sample from the model (Papandreou and Yuille 2011). The weights move by
AdaGrad along f(g) - f(y), where f counts each condition with each relation, and the result is an
average of all steps in which the later ones count more.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from ...text.spans import SpanLabels
from .evidence import ENGINE, Document, Judge, decode
from .links import RELATIONS, Links, link, mentions_in, relation_tables
from .mentions import CONDITIONS, OF_REPEATS, Mentions

_LEAST_PAIRS = 100  # Fewer cannot show a gain that `Judge` would believe.
_PASSES = 3  # Eight do no better.
_LEAST_STEPS = 300  # A few documents are passed over more often, to let the weights grow.
_NOISE = 0.85  # From 0.7 to 1 does as well; 0.5, or a margin in its place, loses 0.2 F1.
_RATE = 0.1
_RARE_RATE = 0.3  # Aliases and lists are rarer, and need larger weights.
_FIRST_SQUARES = 5.0  # AdaGrad's sum starts here, so that one rare pair moves little.


def fit_links(
    documents: Sequence[Document],
    meaning: SpanLabels,
    frequencies: Counter[str],
    rng: np.random.Generator,
    step: Callable[[], None],
) -> Links | None:
    """None unless links fitted on each half of the documents help on the other half."""
    texts = [(d.fragments, [part.board for part in d.parts]) for d in documents]
    mentions = mentions_in(texts, meaning, frequencies, counted=True)
    if len(documents) < 2 or sum(len(each.pairs) for each in mentions) < _LEAST_PAIRS:
        return None
    cases = list(zip(documents, mentions, strict=True))
    halves = []
    for other in (1, 0):
        halves.append(_train(cases[other::2], meaning, rng))
        step()
    results = decode(
        (document.scores for document in documents),
        (d.clues + link([m], halves[k % 2], meaning)[0] for k, (d, m) in enumerate(cases)),
    )
    rows = [row for d, r in zip(documents, results, strict=True) for row in d.split(r.labels)]
    if not Judge(documents, meaning).approves(rows, results):
        return None
    counts = np.sum([_count(m, d.gold, meaning) for d, m in cases], axis=0).astype(np.int32)
    return Links(meaning, _train(cases, meaning, rng)[:-1], counts[:-1], dict(frequencies))


def _train(
    cases: Sequence[tuple[Document, Mentions]], meaning: SpanLabels, rng: np.random.Generator
) -> NDArray[np.float64]:
    cases = [case for case in cases if len(case[1].pairs)]
    weights, mean = np.zeros((2, len(CONDITIONS) + 1, len(RELATIONS)))
    squares = np.full_like(weights, _FIRST_SQUARES)
    rates = np.where(np.arange(len(weights)) < OF_REPEATS, _RATE, _RARE_RATE)[:, None]
    rates[-1] = 0
    passes = max(_PASSES, min(4 * _PASSES, _LEAST_STEPS // max(len(cases), 1)))
    for done, k in enumerate(np.concatenate([rng.permutation(len(cases)) for _ in range(passes)])):
        document, mentions = cases[k]
        scores = document.scores + _NOISE * rng.gumbel(size=document.scores.shape)
        clues = document.clues + link([mentions], weights, meaning)[0]
        rival = ENGINE.label(scores, clues, logits=True).labels
        gain = _count(mentions, document.gold, meaning) - _count(mentions, rival, meaning)
        gain *= document.weight
        # Two uses of one word are alike, so it cannot matter which of them is in the span.
        gain[:OF_REPEATS, :2] = gain[:OF_REPEATS, :2].sum(axis=1, keepdims=True)
        squares += gain**2
        weights += rates * gain / np.sqrt(squares)
        mean += (weights - mean) * 2 / (done + 2)
    return np.asarray(mean)


def _count(
    mentions: Mentions, labels: NDArray[np.int64], meaning: SpanLabels
) -> NDArray[np.float64]:
    """How many pairs meet each condition and have each relation."""
    first, second = labels[mentions.pairs.T]
    meets = np.zeros((len(first), len(CONDITIONS) + 1))
    np.put_along_axis(meets, mentions.conditions, 1.0, axis=1)
    return np.asarray((relation_tables(meaning)[:, first, second] @ meets).T)
