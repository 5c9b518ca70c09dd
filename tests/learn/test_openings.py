import numpy as np
import pytest

from gugo_engine import Clues, Scheme, score
from gugo_engine.clues.board import Board, Boards
from gugo_engine.clues.opening_bias import unbiased
from gugo_engine.learn.evidence import Evidence, Example
from gugo_engine.learn.openings import Openings, opening_fitter
from gugo_engine.learn.temperature import fit_temperature
from gugo_engine.text.labelings import Labelings
from gugo_engine.text.spans import SpanLabels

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
    biases = rng.normal(size=len(labels.type_names))
    stage = Openings(labels, biases, np.zeros(len(biases), np.int32))
    (board,) = stage.boards(Boards(np.zeros((7, 5)), [0, 7], Clues()))
    assert not unbiased(board.clues).items
    for row in rng.integers(0, 5, (20, 7)):
        kinds = [kind for *_, kind in labels.spans([names[k] for k in row])]
        wanted = pytest.approx(sum(biases[labels.type_names.index(k)] for k in kinds), abs=1e-5)
        assert score(board.scores, board.clues, row, logits=True) == wanted
        assert sum(weight for *_, weight in stage.fired(row)) == wanted


def evidence(scale, offset, length):
    """At a scale of 1 and with no offset, the scores are true log-probabilities."""
    names, rng = ("B-X", "B-Y", "O"), np.random.default_rng(0)
    gold = rng.integers(0, 3, (6000 // length, length))
    scores = scale * (4 * np.eye(3)[gold] + 2 * rng.normal(size=(*gold.shape, 3)) + offset)
    clues = Clues([Scheme("iob2")], labels=names)
    examples = (
        Example(Board(scores[k], clues), ["w"] * length, row, k, k) for k, row in enumerate(gold)
    )
    return Evidence.of(examples, SpanLabels(names))


def test_only_the_type_that_the_chain_misses_is_favoured():
    missed, fair = opening_fitter(evidence(1, [-2, 0, 0], 20))(None).biases
    assert missed > fair + 0.3 and missed > 1


@pytest.mark.parametrize("scale", [0.5, 3])
def test_a_temperature_undoes_a_scale(scale):
    assert fit_temperature(evidence(scale, 0, 3)).factor * scale == pytest.approx(1, abs=0.1)
