"""`label_spans` against enumeration, and `SpanScores` in other schemes and on long boards.

test_against_enumeration.py mixes span scores with every other clue.
"""

import itertools
import pickle
import re

import numpy as np
import pytest

from gugo_engine import (
    Clues,
    Count,
    Engine,
    Grammar,
    InfeasibleError,
    InputError,
    Link,
    Pin,
    Scheme,
    SpanScores,
    explain,
    score,
)
from gugo_engine.text.spans import SpanLabels
from oracle import BAN, NAMES, seeds

ENGINE = Engine()


def dense(n, widths, types):
    start, width, kind = np.indices((n, widths, types)).reshape(3, -1)
    return np.column_stack([start, start + width + 1, kind])[start + width < n]


def random_candidates(seed, most=9):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 7))
    spans = rng.choice(dense(n, n, 2), rng.integers(0, most + 1))
    scores = np.where(rng.random(len(spans)) < 0.1, BAN, rng.normal(0.5, 1, len(spans)))
    return n, spans, np.round(scores) if seed % 3 == 0 else scores


def holds(outer, inner):
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def legal_sets(spans, nested):
    def agree(a, b):
        return a[1] <= b[0] or b[1] <= a[0] or (nested and (holds(a, b) or holds(b, a)))

    sets = [()]
    for row, span in enumerate(spans):
        sets += [(*rows, row) for rows in sets if all(agree(span, spans[k]) for k in rows)]
    return sets


def outer_labels(spans, rows, n):
    """Over `NAMES`. Inner spans are written first, and of two with one extent the later."""
    labels = [0] * n
    for row in sorted(rows, key=lambda k: (spans[k][1] - spans[k][0], -k)):
        start, stop, kind = spans[row]
        labels[start:stop] = [2 * kind + 1] + [2 * kind + 2] * (stop - start - 1)
    return labels


@pytest.mark.parametrize("nested", [False, True], ids=["flat", "nested"])
def test_label_spans_finds_the_best_set(nested):
    for seed in seeds(300):
        n, spans, scores = random_candidates(seed)
        sets = legal_sets(spans.tolist(), nested)
        found = ENGINE.label_spans(spans, scores, n=n, types=2, nested=nested)
        assert tuple(sorted(found.rows)) in sets, seed
        assert found.score == pytest.approx(max(scores[list(rows)].sum() for rows in sets)), seed
        assert found.score == pytest.approx(scores[found.rows].sum())
        assert found.spans.tolist() == sorted(spans[found.rows].tolist())
        assert found.optimal and found.bound == found.score


@pytest.mark.parametrize("nested", [False, True], ids=["flat", "nested"])
def test_clues_judge_the_outermost_spans(nested):
    for seed in seeds(150):
        n, spans, scores = random_candidates(seed, most=7)
        table = np.random.default_rng(seed).normal(size=(5, 5))
        choices = [
            Count("B-X", at_most=1),
            Count("B-Y", at_least=1),
            Grammar("<X>? <Y>*", weight=-2.0),
            Link([(0, n - 1)] if n > 1 else [], table),
        ]
        items = [clue for bit, clue in enumerate(choices) if seed >> bit & 1]
        clues, listed = Clues(items, labels=NAMES), spans.tolist()
        totals = {
            rows: scores[list(rows)].sum()
            + score(np.zeros((n, 5)), clues, outer_labels(listed, rows, n), logits=True)
            for rows in legal_sets(listed, nested)
        }
        options = {"n": n, "types": ["X", "Y"], "nested": nested, "clues": items}
        if max(totals.values()) == BAN:
            with pytest.raises(InfeasibleError):
                ENGINE.label_spans(spans, scores, **options)
            continue
        found = ENGINE.label_spans(spans, scores, **options)
        assert found.score == pytest.approx(max(totals.values())), seed
        assert totals[tuple(sorted(found.rows))] == pytest.approx(found.score), seed
        assert found.spans.tolist() == sorted(spans[found.rows].tolist())
        assert found.optimal


def test_named_types_come_back_as_given_whatever_the_clues_labels():
    spans = [(2, 4, "LOC"), (0, 2, "PER"), (1, 3, "PER"), (0, 1, "LOC")]
    options = {"n": 4, "types": ["PER", "LOC"]}
    found = ENGINE.label_spans(spans, [1, 1, 1.5, 0.2], **options)
    assert found.spans == [(0, 2, "PER"), (2, 4, "LOC")]
    assert found.rows.tolist() == [1, 0]
    labels = ["O", *(f"{prefix}-{name}" for name in ("LOC", "PER") for prefix in "BIES")]
    clues = Clues(Pin({0: "S-LOC"}), labels=labels)
    for engine in (ENGINE, Engine.paper()):
        found = engine.label_spans(spans, [1, 1, 1.5, 0.2], clues=clues, **options)
        assert found.spans == [(0, 1, "LOC"), (1, 3, "PER")]
    with pytest.raises(InputError, match="must be O and span labels"):
        ENGINE.label_spans(spans, [1] * 4, clues=Clues(labels=["PER", "LOC"]), **options)


@pytest.mark.parametrize("clues", [None, []])
@pytest.mark.parametrize(("n", "types"), [(0, 0), (0, 2), (3, 0), (3, ["X"])])
def test_no_candidates_give_no_spans(n, types, clues):
    found = ENGINE.label_spans([], [], n=n, types=types, nested=True, clues=clues)
    assert (found.spans, found.score, found.optimal) == ([], 0, True)


@pytest.mark.parametrize(
    "labels",
    [
        ["O", "B-X", "I-X", "E-X", "S-X"],
        ["I-X", "E-X", "O", "I-Y"],
        ["X-B", "X-I", "[PAD]", "O", "Y-B"],
        ["title", "O", "author"],
    ],
    ids=["bioes", "ioe", "suffixes and a stray", "classes"],
)
def test_spans_are_read_as_the_rest_of_the_package_reads_them(labels):
    known, n = SpanLabels(labels), 4
    labelings = list(itertools.product(range(len(labels)), repeat=n))
    read = [known.spans([labels[label] for label in each]) for each in labelings]
    for seed in seeds(6):
        rng, only = np.random.default_rng(seed), seed % 2 == 1
        every = dense(n, n, len(known.type_names)).tolist()
        gains = {
            (a, b, known.type_names[t]): rng.normal() for a, b, t in every if rng.random() < 0.6
        }
        priors = rng.normal(size=(n, len(labels)))
        totals = priors[range(n), labelings].sum(axis=1)
        totals += [sum(gains.get(span, BAN if only else 0) for span in own) for own in read]
        clues = Clues(SpanScores(list(gains), list(gains.values()), only), labels=labels)
        ranked = ENGINE.top_k(priors, clues, k=5, logits=True)
        assert [each.score for each in ranked] == pytest.approx(np.sort(totals)[:-6:-1])
        found = ENGINE.marginals(priors, clues, logits=True)
        assert found.log_partition == pytest.approx(np.logaddexp.reduce(totals))


def test_a_clue_explains_itself_pickles_and_can_ban_one_span():
    priors = np.log([[0.1, 0.8, 0.1], [0.3, 0.1, 0.6], [0.9, 0.05, 0.05]])
    bonus, ban = SpanScores([(0, 3, "X")], [5.0]), SpanScores([(0, 2, 0)], [BAN])
    clues = pickle.loads(pickle.dumps(Clues([Scheme("iob2"), bonus], labels=NAMES[:3])))
    assert ENGINE.label(priors, clues, logits=True).names == ["B-X", "I-X", "I-X"]
    term = explain(priors, clues, ["B-X", "I-X", "I-X"], logits=True)[-1]
    assert (type(term.clue), term.squares, term.weight) == (SpanScores, (0, 1, 2), 5)
    banned = Clues([Scheme("iob2"), ban], labels=NAMES[:3])
    assert ENGINE.label(priors, banned, logits=True).names == ["B-X", "O", "O"]
    assert ENGINE.label(priors, banned.within(1, 3), logits=True).names[0] == "B-X"


def test_a_long_board_is_proved_beside_priors_and_a_count():
    rng, n, types = np.random.default_rng(0), 3000, 4
    spans = dense(n, 8, types)
    scores = rng.normal(-3, 2, len(spans))
    labels = ["O", *(f"{prefix}-T{kind}" for kind in range(types) for prefix in "BI")]
    priors = rng.normal(size=(n, len(labels)))
    clues = Clues([Scheme("iob2"), SpanScores(spans, scores, only=True)], labels=labels)
    # With no transitions, each span's priors can be moved into its score.
    start, stop, kind = spans.T
    gains = priors - priors[:, :1]
    inside = np.r_[np.zeros((1, len(labels))), gains.cumsum(axis=0)]
    moved = (
        gains[start, 2 * kind + 1] + inside[stop, 2 * kind + 2] - inside[start + 1, 2 * kind + 2]
    )
    alone = ENGINE.label_spans(spans, scores + moved, n=n, types=types)
    best = ENGINE.label(priors, clues, logits=True)
    assert best.optimal and best.score == pytest.approx(alone.score + priors[:, 0].sum())
    fewer = ENGINE.label(priors, clues + Count("B-T0", at_most=20), logits=True)
    assert fewer.optimal and fewer.names.count("B-T0") == 20


def as_clue(spans, scores):
    clues = Clues(SpanScores(spans, scores), labels=NAMES)
    return ENGINE.label(np.zeros((4, 5)), clues, logits=True)


def as_call(spans, scores):
    return ENGINE.label_spans(spans, scores, n=4, types=["X", "Y"])


@pytest.mark.parametrize("call", [as_clue, as_call])
@pytest.mark.parametrize(
    ("span", "weight", "fault"),
    [
        ((1, 2, 0), np.nan, "is NaN"),
        ((1, 2, 0), np.inf, "is +inf"),
        ((3, 1, 0), 1, "start 3 and stop 1"),
        ((2, 2, 0), 1, "start 2 and stop 2"),
        ((-1, 2, 0), 1, "-1"),
        ((1, 5, 0), 1, "stops at 5"),
        ((1, 2**40, 0), 1, f"stops at {2**40}"),
        ((1, 2, 2), 1, "unknown type 2"),
        ((1, 2, -1), 1, "-1"),
        ((1, 2, "Z"), 1, "unknown type 'Z'"),
        ((1, 2.5, 0), 1, "whole number"),
        ((1, 2), 1, "not (start, stop, type)"),
    ],
)
def test_a_bad_row_is_named(call, span, weight, fault):
    given = [[(0, 1, 0), span]]
    if len(span) == 3 and all(isinstance(entry, int) for entry in span):
        given.append(np.array(given[0]))
    for spans in given:
        with pytest.raises(InputError, match=rf"row 1\b.*{re.escape(fault)}"):
            call(spans, [0, weight])


def test_wrong_shapes_and_input_past_a_limit_are_refused():
    with pytest.raises(InputError, match="one score a span"):
        as_call([(0, 1, 0)], [1, 2])
    with pytest.raises(InputError, match=r"shape \(2, 2\)"):
        SpanScores(np.ones((2, 2), int), [1, 2])
    with pytest.raises(InputError, match="reads the label names"):
        Clues(SpanScores([(0, 1, 0)], [1]))
    with pytest.raises(InputError, match="n must be at most"):
        ENGINE.label_spans([], [], n=10**7 + 1, types=1)
    wide = np.column_stack([np.arange(50_000), np.full(50_000, 200_000), np.zeros(50_000, int)])
    with pytest.raises(InputError, match="past the limit"):
        ENGINE.label_spans(wide, np.ones(len(wide)), n=200_000, types=1, nested=True)
    with pytest.raises(InputError, match="past its limit"):
        Clues(SpanScores(wide, np.ones(len(wide))), labels=NAMES)
