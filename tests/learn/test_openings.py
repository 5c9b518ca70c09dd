import numpy as np
import pytest

from gugo_engine import Clues, Scheme
from gugo_engine.clues.board import Board
from gugo_engine.learn.mining import observe
from gugo_engine.learn.openings import fit_openings, with_openings
from gugo_engine.learn.tables import Chain
from gugo_engine.text.labelings import Labelings
from gugo_engine.text.spans import SpanLabels
from random_squares import random_squares

SCHEMES = [("B-X", "I-X", "B-Y", "I-Y", "O"), ("B-X", "I-X", "E-X", "S-X", "I-Y"), (*"ABCD", "O")]


@pytest.mark.parametrize("names", SCHEMES)
def test_spans_in_arrays_are_the_parsers(names):
    rng, labels = np.random.default_rng(0), SpanLabels(names)
    found = rng.integers(0, 5, 600)
    gold = np.where(rng.random(600) < 0.1, -1, found)
    expected = [
        [at + start, stop - start, labels.type_names.index(kind)]
        for at in range(0, 600, 6)
        for start, stop, kind in labels.spans([names[k] for k in found[at : at + 6]])
        if gold[at : at + 6][max(start - 1, 0) : stop + 1].min() >= 0
    ]
    truth = Labelings(gold.reshape(-1, 6), labels)
    for spans in (Labelings(found.reshape(-1, 6), labels), truth):
        for chosen in spans.compare(truth):
            assert np.c_[spans.firsts, spans.lengths, spans.types][chosen].tolist() == expected


@pytest.mark.parametrize("names", SCHEMES)
def test_a_bias_is_added_once_for_each_span(names):
    labels, rng = SpanLabels(names), np.random.default_rng(0)
    tables = [t.weighted(np.zeros(len(t))) for t in observe(random_squares(0, 60, classes=5), {})]
    biases = rng.normal(size=len(labels.type_names))
    chain = with_openings(Chain(1.0, np.zeros(5), *tables, {}, 5), biases, labels)
    for row in rng.integers(0, 5, (20, 7)):
        total = chain.bias[row].sum() + chain.pairs.dense(5)[row[:-1], row[1:]].sum()
        kinds = [kind for *_, kind in labels.spans([names[k] for k in row])]
        assert total == pytest.approx(
            sum(biases[labels.type_names.index(k)] for k in kinds), abs=1e-5
        )


def test_only_the_type_that_the_chain_misses_is_favoured():
    names, rng = ("B-X", "B-Y", "O"), np.random.default_rng(0)
    gold = rng.integers(0, 3, 6000).astype(np.int32)
    scores = 4 * np.eye(3)[gold] + 2 * rng.normal(size=(6000, 3)) - [2, 0, 0]
    clues = Clues([Scheme("iob2")], labels=names)
    boards = [Board(rows, clues, rows) for rows in np.split(scores, 300)]
    missed, fair = fit_openings(boards, np.split(gold, 300), SpanLabels(names))
    assert missed > fair + 0.3 and missed > 1
