"""The time and the greatest error of `marginals` on seeded boards whose answer is known.

python -m benchmarks.confidences
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from benchmarks.decoding.timing import fastest_calls, print_table, short
from gugo_engine import Clues, Count, Engine, Link, Pattern, Scheme, Transition
from gugo_engine.arrays import Array


class Board(NamedTuple):
    scores: Array
    clues: Clues
    truth: Array | None


def iob2(types: int) -> list[str]:
    return ["O", *(f"{prefix}-{kind}" for kind in range(types) for prefix in "BI")]


def same_type(words: Array, labels: int) -> Link:
    """Each word with its next occurrence; a word below 0 is not linked."""
    order = np.argsort(words, kind="stable")
    repeats = (words[order[:-1]] == words[order[1:]]) & (words[order[1:]] >= 0)
    types = (np.arange(labels) + 1) // 2
    pairs = np.stack([order[:-1], order[1:]], axis=1)[repeats]
    return Link(pairs, np.where(types[:, None] == types, 0, -math.inf))


def repeated_names(seed: int, words: int = 10_000, names: int = 250, sure: float = 12) -> Board:
    """Names of one or two words, eight times each, among words that are `sure` nats surely `O`.

    The truth takes each name alone, with the two words on either side of each mention.
    """
    rng = np.random.default_rng(seed)
    labels = iob2(4)
    chain = Clues([Scheme("iob2"), Transition(rng.normal(0, 0.3, (9, 9)))], labels)
    scores = rng.normal(0, 1, (words, 9)) + sure * np.eye(9)[0]
    starts = rng.permutation(np.arange(1, words - 3, 5))[: 8 * names].reshape(names, 8)
    ids = np.full(words, -1)
    for name, mentions in enumerate(starts):
        for word in range(1 + name % 2):
            ids[mentions + word] = 2 * name + word
            scores[mentions + word] = rng.normal(0, 0.5, (8, 9)) + 2 * (np.arange(9) % 2 != word)
    truth = Engine().marginals(scores, chain, logits=True).probabilities
    for mentions in starts:
        near = np.unique(np.clip(mentions[:, None] + np.arange(-2, 5), 0, words - 1))
        own = np.where(np.isin(near, [mentions, mentions + 1]), ids[near], -1)
        alone = Engine().marginals(scores[near], chain + same_type(own, 9), logits=True)
        assert alone.exact
        inner = np.isin(near, mentions[:, None] + np.arange(-1, 3))
        truth[near[inner]] = alone.probabilities[inner]
    return Board(scores, chain + same_type(ids, 9), truth)


def each_field_once(seed: int, spread: float) -> Board:
    rng = np.random.default_rng(seed)
    once = [Count(f"B-{kind}", at_most=1) for kind in range(14)]
    clues = Clues([Scheme("iob2"), Transition(rng.normal(0, 0.5, (29, 29))), once], iob2(14))
    scores = rng.normal(0, spread, (10, 29))
    found = Engine()._tuned(lattice_width=2**20).marginals(scores, clues, logits=True)
    assert found.exact
    return Board(scores, clues, found.probabilities)


def two_patterns(seed: int) -> Board:
    """The truth is a forward-backward pass over pairs of labels."""
    rng = np.random.default_rng(seed)
    scores, pairs = rng.normal(0, 2, (30, 101)), rng.normal(0, 0.5, (101, 101))
    patterns = [Pattern([range(30), range(20, 50), range(60)], -2.0), Pattern([1, 2, 3], 9.0)]
    table = np.exp(pairs) * np.ones((101, 1, 1))
    table[:30, 20:50, :60] *= math.exp(-2)
    table[1, 2, 3] *= math.exp(9)
    own = np.exp(scores)
    alpha, beta = [own[0, :, None] * np.exp(pairs) * own[1]], [np.ones((101, 101))]
    for ahead, behind in zip(own[2:], own[:1:-1], strict=True):
        alpha.append(np.einsum("ab,abc->bc", alpha[-1] / alpha[-1].sum(), table) * ahead)
        beta.append(np.einsum("abc,bc->ab", table, beta[-1] / beta[-1].sum() * behind))
    joint = np.array(alpha) * np.array(beta[::-1])
    truth = softmax(np.log(np.vstack([joint[0].sum(1), joint.sum(1)])), axis=1)
    return Board(scores, Clues([Transition(pairs), patterns]), truth)


def all_words_linked(seed: int, words: int = 100_000) -> Board:
    rng = np.random.default_rng(seed)
    links = same_type(rng.zipf(1.2, words) % 20_000, 9)
    return Board(rng.normal(0, 1, (words, 9)), Clues([Scheme("iob2"), links], iob2(4)), None)


def rows() -> Iterator[list[object]]:
    free = Engine()
    for name, engine, make, count in [
        ("10,000 words, 250 names of one type each", free, repeated_names, 2),
        ("The same, other words less sure", free, partial(repeated_names, sure=5), 2),
        ("Each field once, 29 labels, 10 words", free, partial(each_field_once, spread=3), 5),
        ("The same, flat priors", free, partial(each_field_once, spread=1), 5),
        ("101 labels, two three-label patterns, 30 words", free, two_patterns, 3),
        ("100,000 linked words, `time_limit=0.5`", Engine(time_limit=0.5), all_words_linked, 2),
    ]:
        times, errors, exact = [], [], 0
        for board in map(make, range(count)):
            call = partial(engine.marginals, board.scores, board.clues, logits=True)
            [(seconds, found)] = fastest_calls([call], patience=0.1)
            times.append(seconds)
            exact += found.exact
            if board.truth is not None:
                errors.append(np.abs(found.probabilities - board.truth).max())
        error = f"{max(errors):.4f}" if errors else "unknown"
        yield [name, short(max(times) * 1e3), error, f"{exact} of {count}"]


if __name__ == "__main__":
    print_table(["Board", "Slowest, ms", "Greatest error", "Exact"], list(rows()))
