"""Thresholds keep their promise on made data, where the true precision is known."""

import math
import warnings
from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from gugo_engine import InputError, Labeler, ModelError, Scheme
from gugo_engine.tagger.outcomes import Outcomes
from gugo_engine.tagger.threshold import Threshold, _Evidence, pick
from table_tagger import IOB2, TableTagger

TAGGER = TableTagger(
    IOB2,
    {
        "Ada": [0.01, 0.97, 0.01, 0.005, 0.005],
        "Paris": [0.05, 0.35, 0.0, 0.6, 0.0],
        "Lind": [0.005, 0.005, 0.98, 0.005, 0.005],
        "left": [0.999, 0.001, 0.0, 0.0, 0.0],
    },
    [Scheme("iob2")],
)


def gaffke(gains, losses):
    """The chance that exponential stages of these means end sooner than stages of those."""

    @cache
    def sooner(i, j):
        if i == len(gains) or j == len(losses):
            return float(i == len(gains))
        first = losses[j] / (gains[i] + losses[j])
        return first * sooner(i + 1, j) + (1 - first) * sooner(i, j + 1)

    return sooner(0, 0)


def test_independent_items_get_the_binomial_tail():
    right = np.random.default_rng(0).random(300) < 0.93
    found = _Evidence.of(right, np.arange(300), 0.9).p_values()
    exact = binom.cdf(np.cumsum(~right), np.arange(1, 301), 0.1)
    assert found == pytest.approx(exact, abs=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_documents_get_nearly_the_exact_weighted_test(seed):
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.repeat(np.arange(60), rng.geometric(0.25, 60)))
    right = rng.random(len(owners)) < rng.beta(5, 0.4, 60)[owners]
    found = _Evidence.of(right, owners, 0.8).p_values()
    for count in (len(owners) // 2, len(owners)):
        sizes = np.bincount(owners[:count])
        surplus = np.bincount(owners[:count], right[:count]) - 0.8 * sizes
        exact = gaffke(surplus[surplus > 0], [*-surplus[surplus < 0], 0.8 * sizes.max()])
        assert found[count - 1] == pytest.approx(exact, rel=0.15, abs=0.005)


def independent(rng):
    """Calibrated, and spread evenly from 0.6 to 1."""
    stated = rng.uniform(0.6, 1, 600)
    return Outcomes(stated, rng.random(600) < stated, np.arange(600)), lambda t: (1 + t) / 2


def overconfident(rng):
    """The hardest case: every threshold falls just short, so each start may be the lucky one."""
    return Outcomes(rng.random(600), rng.random(600) < 0.899, np.arange(600)), lambda t: 0.899


def tied(rng):
    stated = rng.choice([0.75, 0.99], 400)
    found = Outcomes(stated, rng.random(400) < stated, np.arange(400))
    return found, lambda t: 0.99 if t > 0.75 else 0.87


def whole_documents(rng):
    """Documents of uneven sizes, each wholly right or wholly wrong."""
    owners = np.repeat(np.arange(150), rng.geometric(0.15, 150))
    right = (rng.random(150) < 0.899)[owners]
    return Outcomes(rng.random(len(owners)), right, owners), lambda t: 0.899


def hard_documents(rng):
    owners = np.repeat(np.arange(300), rng.integers(1, 12, 300))
    stated = rng.uniform(0.6, 1, len(owners))
    return Outcomes(stated, rng.random(300)[owners] < stated, owners), lambda t: (1 + t) / 2


def trials(make, count=400):
    rng, misses, coverage = np.random.default_rng(0), 0, 0
    with warnings.catch_warnings(action="ignore"):
        for _ in range(count):
            found, precision_at = make(rng)
            threshold = pick(found, 0.9, 0.9, "sequence")
            misses += threshold.value < math.inf and precision_at(threshold.value) < 0.9
            coverage += threshold.coverage
    return misses / count, coverage / count


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "least_coverage"),
    [
        (independent, 0.2),
        (overconfident, 0),
        (tied, 0.45),
        (whole_documents, 0),
        (hard_documents, 0.15),
    ],
)
@pytest.mark.slow
def test_thresholds_miss_no_more_often_than_confidence_allows(make, least_coverage):
    misses, coverage = trials(make)
    assert misses <= 0.1
    assert coverage >= least_coverage


def test_it_takes_299_with_no_error_to_show_99_percent():
    [tagged] = TAGGER.tag([["Ada"]], confidence=True)
    found = TAGGER.threshold([["Ada"]] * 299, [["B-PER"]] * 299, precision=0.99)
    assert found == Threshold(tagged.probability, 1.0)
    with pytest.warns(UserWarning, match="takes 299 with no error, so label 1 more"):
        found = TAGGER.threshold([["Ada"]] * 298, [["B-PER"]] * 298, precision=0.99)
    assert found == Threshold(math.inf, 0.0)


def test_copies_within_a_document_count_once():
    fragments, labels = [["Ada"]] * 290, [["B-PER"]] * 290
    assert TAGGER.threshold(fragments, labels, np.arange(290) // 10, precision=0.9).coverage == 1
    with pytest.warns(UserWarning, match="290 sequences in 15 documents .* more documents"):
        found = TAGGER.threshold(fragments, labels, np.arange(290) // 20, precision=0.9)
    assert found.value == math.inf
    with pytest.warns(UserWarning, match="one document, so they are taken to be independent"):
        assert TAGGER.threshold(fragments, labels, ["all"] * 290, precision=0.9).coverage == 1


def test_each_level_has_its_own_threshold():
    fragments = [["Ada", "left", "Paris"]] * 60 + [["Ada", "left"]] * 40
    labels = [["B-PER", "O", "B-LOC"], ["B-PER", "O", "B-PER"]] * 30 + [["B-PER", "O"]] * 40
    long, short = TAGGER.tag(fragments[59:61], confidence=True)
    assert TAGGER.threshold(fragments, labels, precision=0.9) == Threshold(short.probability, 0.4)
    spans = TAGGER.threshold(fragments, labels, precision=0.9, level="span")
    assert (spans.value, spans.coverage) == pytest.approx((long.spans[0].confidence, 100 / 160))


@pytest.mark.parametrize("level", ["sequence", "span"])
def test_labels_count_as_spans_however_they_are_given(level):
    fragments, ask = [["Ada", "Lind", "left"]] * 40, {"precision": 0.9, "level": level}
    for row in (["I-PER", "I-PER", "O"], ["B_PER", "E_PER", "O"]):
        assert TAGGER.threshold(fragments, [row] * 40, **ask).coverage == 1
    assert TAGGER.threshold(fragments, spans=[[[0, 2, "PER"]]] * 40, **ask).coverage == 1


def test_an_unknown_label_is_neither_right_nor_wrong():
    fragments = [["Ada", "left", "Paris"]] * 40
    labels = [["B-PER", "O", None]] * 40
    assert TAGGER.threshold(fragments, labels, precision=0.9, level="span").coverage == 1
    with pytest.warns(UserWarning, match="no sequence can be judged"):
        assert TAGGER.threshold(fragments, labels, precision=0.9).value == math.inf


def test_the_warning_tells_too_little_data_from_too_weak_a_model():
    labels = [["B-PER"]] * 47 + [["B-LOC"]] * 3
    with pytest.warns(UserWarning, match=r"roughly \d+ more sequences") as told:
        TAGGER.threshold([["Ada"]] * 50, labels, precision=0.9)
    copies = 1 + math.ceil(int(str(told[0].message).split()[-3]) / 50)
    assert TAGGER.threshold([["Ada"]] * 50 * copies, labels * copies, precision=0.9).coverage == 1
    with pytest.warns(UserWarning, match=r"No threshold does better than 0\.94"):
        TAGGER.threshold([["Ada"]] * 50, labels, precision=0.95)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"precision": 95}, "precision: 95 is not above 0 and below 1, such as 0.95"),
        ({"precision": 1}, "no amount of data"),
        ({"precision": math.nan}, "precision: nan"),
        ({"precision": "0.9"}, "precision must be a number"),
        ({"confidence": 0}, "confidence: 0 is not"),
        ({"level": "word"}, "level: 'word'"),
        ({"labels": None}, "no labels"),
        ({"labels": [[None]]}, "no sequence holds a labeled fragment"),
        ({"labels": [["O", "O"]]}, "1 fragments, but 2 labels"),
        ({"labels": [[3]]}, r"labels\[0\] holds 3"),
        ({"spans": [[(0, 2, "PER")]]}, r"spans\[0\] holds"),
        ({"groups": [1, 2]}, "groups: 2 entries"),
    ],
)
def test_bad_input_is_named(wrong, message):
    with pytest.raises(InputError, match=message):
        TAGGER.threshold([["Ada"]], **{"labels": [["B-PER"]], "precision": 0.9} | wrong)


def test_an_unfitted_model_says_so():
    with pytest.raises(ModelError, match="not fitted"):
        Labeler(encoder=None).threshold([["Ada"]], [["B-PER"]], precision=0.9)


def test_the_curve_and_the_bins():
    found = Outcomes(np.array([1, 0.9, 0.9, 0.25]), np.array([1, 0, 1, 0], bool), np.arange(4))
    assert np.array(found.curve()) == pytest.approx(np.array([[0.25, 0.75, 1], [1, 2 / 3, 0.5]]))
    assert found.calibration_error() == pytest.approx((0.25 + 0.8) / 4)
