"""The probabilities of a labeling, its spans and its rivals, against enumeration and exact sums."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import logsumexp

from gugo_engine import Clues, Count, Engine, Link, Pin, Scheme, Transition, _core
from gugo_engine.clues.relations import SpanRelations
from gugo_engine.tagger.probabilities import Probabilities
from gugo_engine.text.spans import SpanLabels
from oracle import BAN, MIXES, NAMES, Case, random_case, seeds

SPELLINGS = [
    NAMES,
    ["O", "B-X", "I-X", "E-X", "S-X"],
    ["I-X", "E-X", "O", "I-Y", "E-Y"],
    ["author", "title", "O", "year", "pages"],
]
TYPES = np.array([0, 1, 1, 2, 2])


def weigh(scores, clues, names, labels, starts, rivals=0, engine=None, table=False):
    """One board, whose sequences begin at `starts`. With `table`, no sum that fits is pruned."""
    meaning, n = SpanLabels(names), len(scores)
    sets = _core.inference.SpanSets(meaning.types, meaning.joins)
    board = (engine or Engine())._options, scores, [0, n], Clues(clues)._compiled, None, 1
    edges = [*starts, n]
    found, _, errors = _core.inference.weigh_rows(
        *board, sets, np.asarray(labels, np.int64), edges, edges, [], rivals, table
    )
    assert not errors
    return [Probabilities._make(each) for each in found]


@pytest.mark.parametrize("mix", MIXES.values(), ids=MIXES)
def test_every_number_is_its_share_of_all_labelings(mix):
    checked = exact = 0
    for seed in seeds(60):
        case = random_case(seed, **mix, most=700)
        case = Case(case.scores * [1, 4, 1000][seed % 3], case.items)
        n, width = case.scores.shape
        if case.best == BAN or width == 1:
            continue
        names = SPELLINGS[seed % 4][:width]
        meaning, shares = SpanLabels(names), np.exp(case.totals - logsumexp(case.totals))
        # Half of the time it is not the best labeling that is weighed, but a draw.
        given = np.random.default_rng(seed).choice(len(shares), p=shares)
        labels = case.labelings[given if seed % 2 else shares.argmax()]
        starts = sorted({0, seed % n})
        each = weigh(case.scores, case.clues, names, labels, starts, rivals=3)
        for found, (start, stop) in zip(each, pairwise([*starts, n]), strict=True):
            rows, spans = Counter(), Counter()
            for row, share in zip(case.labelings[:, start:stop].tolist(), shares, strict=True):
                rows[tuple(row)] += share
            for row, share in rows.items():
                for span in meaning.spans([names[label] for label in row]):
                    spans[span] += share
            own = labels[start:stop]
            close = {"abs": 1e-3 if found.exact else 0.05}
            assert found.sequence == pytest.approx(rows.pop(tuple(own)), **close), seed
            wanted = [spans[span] for span in meaning.spans([names[label] for label in own])]
            assert found.spans == pytest.approx(wanted, **close), seed
            wanted = shares @ (case.labelings[:, start:stop] == own)
            assert found.fragments == pytest.approx(wanted, **close), seed
            for row, probability in found.rivals:
                assert probability == pytest.approx(rows[tuple(row)], **close), seed
            # Where sequences are tied, each one's rivals are the likeliest of some candidates.
            likeliest = [share for _, share in rows.most_common(3) if share > 0.01]
            rivals = [probability for _, probability in found.rivals][: len(likeliest)]
            assert len(starts) > 1 or rivals == pytest.approx(likeliest, abs=2 * close["abs"]), seed
            checked, exact = checked + 1, exact + found.exact
    assert exact > 0.95 * checked > 20


def share_of(labels, start, scores, clues, engine):
    """Of the labelings that have these labels from `start` on, as a ratio of two exact sums."""
    pin = Pin(dict(enumerate(labels.tolist(), start)))
    part, whole = (engine.marginals(scores, c, logits=True) for c in (clues + pin, clues))
    return np.exp(part.log_partition - whole.log_partition)


@pytest.mark.parametrize("entries", [None, 600], ids=["bounded", "estimated"])
def test_sentences_of_a_linked_document_are_close_to_exact_sums(entries):
    engine = Engine()._tuned(exact_entries=entries) if entries else Engine()
    flags, errors = [], []
    for seed in seeds(3):
        rng = np.random.default_rng(seed)
        scores = rng.normal(0, 1, (100, 5)) + 7 * np.eye(5)[0]
        words = np.sort(rng.permutation(np.arange(1, 96, 4))[:18].reshape(3, 6))
        words = np.vstack([words, words[0] + 1])
        scores[words] = rng.normal(0, 1, (4, 6, 5)) + (TYPES > 0)
        pairs = np.stack([words[:, :-1], words[:, 1:]], axis=2).reshape(-1, 2)
        starts = range(0, 100, 10)
        bans = [Clues(Scheme("iob2"), NAMES).within(start, start + 10) for start in starts]
        clues = Clues([bans, Link(pairs, 2.0 * (TYPES[:, None] == TYPES))])
        labels = Engine().label(scores, clues, logits=True).labels
        each = weigh(scores, clues, NAMES, labels, starts, engine=engine)
        for start, found in zip(starts, each, strict=True):
            wanted = share_of(labels[start : start + 10], start, scores, clues, Engine())
            errors.append(abs(found.sequence - wanted))
            flags.append(found.exact)
            assert errors[-1] <= 1e-3 or not found.exact, seed
    assert np.mean(errors) < 0.02
    assert (np.mean(flags) > 0.9) == (entries is None)


@pytest.mark.parametrize("kind", ["counts", "relations"])
@pytest.mark.parametrize("spread", [1, 6])
def test_boards_too_wide_for_the_usual_exact_sum_are_close_to_it(kind, spread):
    names = ["O", *(f"{prefix}-{field}" for field in range(12) for prefix in "BI")]
    rng, meaning = np.random.default_rng(0), SpanLabels(names)
    tables = (-rng.random(shape) for shape in [(12, 12), (13, 13), (13, 12)])
    counts = [Count(name, at_most=1) for name in names[1::2]]
    wide = counts if kind == "counts" else SpanRelations(meaning.types, meaning.joins, *tables)
    scores, clues = rng.normal(0, spread, (7, 25)), Clues([Scheme("iob2"), wide], names)
    labels = Engine().label(scores, clues, logits=True).labels
    roomy = Engine()._tuned(lattice_width=2**20)
    truth = roomy.marginals(scores, clues, logits=True)
    (found,) = weigh(scores, clues, names, labels, [0])
    assert truth.exact
    close = {"abs": 1e-3 if found.exact else 0.05}
    assert found.fragments == pytest.approx(truth.probabilities[range(7), labels], **close)
    assert found.sequence == pytest.approx(share_of(labels, 0, scores, clues, roomy), **close)


def related_board(seed, spread):
    """Over 16 labels in one of several schemes, under sparse relations of which some are empty."""
    rng = np.random.default_rng(seed)
    scheme, marks = [("iob2", "BI"), ("bioes", "BIES"), (None, "BI"), (None, [None])][seed % 4]
    kinds = {1: 17, 2: 9, 4: 5}[len(marks)]
    names = [f"{mark}-{kind}" if mark else f"t{kind}" for kind in range(kinds) for mark in marks]
    names += ["O"] * (seed % 3 > 0)
    meaning = SpanLabels(names)
    size = len(meaning.type_names)
    before, follows, without = (
        -4 * rng.random(shape) * (rng.random(shape) < rng.choice([0, 0.2, 0.7]))
        for shape in [(size, size), (size + 1, size + 1), (size + 1, size)]
    )
    before[7:], without[7:-1], without[:, 7:], before[0, 0] = 0, 0, 0, -2
    clues = [SpanRelations(meaning.types, meaning.joins, before, follows, without / 4)]
    clues += [
        Transition(rng.normal(0, 1, (len(names),) * 2)),
        *([Scheme(scheme)] if scheme else []),
    ]
    scores = rng.normal(0, spread, (rng.integers(2, 10), len(names)))
    return scores, Clues(clues, names), names


@pytest.mark.parametrize(("width", "spread"), [(None, 2), (None, 6), (None, 200), (8, 3)])
def test_pruned_sums_under_relations_are_close_to_whole_ones(width, spread):
    engine = Engine()._tuned(lattice_width=width) if width else Engine()
    roomy, flags, pruned = Engine()._tuned(lattice_width=2**20), [], 0
    for seed in seeds(36):
        scores, clues, names = related_board(seed, spread)
        labels = Engine().top_k(scores, clues, k=3, logits=True)[seed % 5 // 2].labels
        (truth,) = weigh(scores, clues, names, labels, [0], 3, roomy, table=True)
        (found,) = weigh(scores, clues, names, labels, [0], 3, engine)
        close = {"abs": 1e-3 if found.exact else 0.02}
        assert truth.exact, seed
        assert found.sequence == pytest.approx(truth.sequence, **close), seed
        assert found.fragments == pytest.approx(truth.fragments, **close), seed
        assert found.spans == pytest.approx(truth.spans, **close), seed
        assert min(found.fragments + found.spans) >= found.sequence - 1e-12, seed
        if not width:  # So narrow a lattice does not rank exactly either.
            assert [row for row, _ in found.rivals] == [row for row, _ in truth.rivals], seed
        for (_, ours), (_, theirs) in zip(found.rivals, truth.rivals, strict=True):
            assert ours == pytest.approx(theirs, **close), seed
        flags.append(found.exact)
        pruned += abs(found.sequence - truth.sequence) > 1e-9
    assert np.mean(flags) < 0.5 if width else np.mean(flags) > 0.9
    assert pruned > 10 or spread > 100


def test_rivals_of_an_all_but_impossible_labeling_have_their_own_probabilities():
    scores, clues, names = related_board(229, 200)
    first, second, third = Engine().top_k(scores, clues, k=3, logits=True)
    (found,) = weigh(scores, clues, names, third.labels, [0], 2, table=True)
    share = 1 / (1 + np.exp(second.score - first.score))
    assert [p for _, p in found.rivals] == pytest.approx([share, 1 - share])


@pytest.mark.parametrize("kind", ["count", "relations"])
def test_a_future_that_is_tiny_beside_one_that_loses_in_the_end_still_counts(kind):
    names, scores = ["O", "B-X", "I-X"], np.zeros((30, 3))
    scores[1:, 1], scores[:15, 2], scores[15:, 2] = -np.inf, -60, 50
    meaning = SpanLabels(names)
    clue = Count("B-X", at_most=0, weight=-1e-9)
    if kind == "relations":
        clue = SpanRelations(meaning.types, meaning.joins, [[-1.0]], np.zeros((2, 2)), [[0], [0]])
    (found,) = weigh(scores, Clues([Scheme("iob2"), clue], names), names, [0] * 30, [0], 1)
    assert found.sequence == pytest.approx(0.5)
    assert found.rivals == [([1] + [0] * 29, pytest.approx(0.5))]


def test_rivals_of_a_long_and_unsure_sequence_follow_from_their_scores():
    _, clues, names = related_board(0, 1)
    scores = np.random.default_rng(0).normal(0, 2, (200, len(names)))
    best, *others = Engine().top_k(scores, clues, k=4, logits=True)
    (found,) = weigh(scores, clues, names, best.labels, [0], 3)
    assert 0 < found.sequence < 1e-30
    wanted = [np.exp(each.score - best.score) for each in others]
    assert [p / found.sequence for _, p in found.rivals] == pytest.approx(wanted)
