"""An audit finds the mistakes that were planted, and says where and what."""

import random

import pytest

from gugo_engine import InputError, Labeler, ModelError
from gugo_engine.labeler.audit import _differences
from gugo_engine.text.spans import SpanLabels

NAMES = {"PER": ["Ann", "Bo", "Cy Lee", "Zoë"], "LOC": ["Oslo", "San Remo", "Lima"]}
FORMS = ["PER lives in LOC .", "we met PER today .", "LOC is far from LOC .", "PER likes PER ."]


def corpus(count=120):
    rng, rows = random.Random(0), []
    for _ in range(count):
        rows.append([])
        for slot in rng.choice(FORMS).split():
            words = rng.choice(NAMES[slot]).split() if slot in NAMES else []
            labeled = [(word, f"{'I' if i else 'B'}-{slot}") for i, word in enumerate(words)]
            rows[-1] += labeled or [(slot, "O")]
    return [[word for word, _ in row] for row in rows], [[y for _, y in row] for row in rows]


def places(mistakes):
    return {(m.sequence, m.start, m.stop): (m.given, m.suggested) for m in mistakes}


@pytest.mark.parametrize("groups", [None, [f"page {i % 20}" for i in range(120)]])
def test_each_kind_of_slip_is_found(groups):
    fragments, labels = corpus()
    slips = [["O", "O"], ["B-LOC", "I-LOC"], ["B-PER", "O"], ["I-PER", "I-PER"], ["B-PRE", "I-PRE"]]
    planted = {}
    for index, slip in zip([i for i, w in enumerate(fragments) if "Cy" in w], slips, strict=False):
        start = fragments[index].index("Cy")
        labels[index][start : start + 2] = slip
        planted[index, start, start + 2] = slip, ["B-PER", "I-PER"]
    labeler = Labeler(encoder=None)
    found = labeler.audit(fragments, labels, groups)
    assert places(found[:5]) == planted
    chances = [mistake.probability for mistake in found]
    assert chances == sorted(chances, reverse=True)
    assert 1 >= chances[0] > 0.5
    with pytest.raises(ModelError, match="not fitted"):
        labeler.predict(fragments)


@pytest.mark.slow
def test_a_document_cannot_vouch_for_its_own_mistake():
    fragments, labels = corpus()
    fragments += [["we", "met", "Ann", "today", "."]] * 40
    labels += [["O"] * 5] * 40
    found = Labeler(encoder=None).audit(fragments, labels, [*range(120), *[120] * 40])
    assert {(i, 2, 3) for i in range(120, 160)} <= places(found).keys()


def test_plain_labels_are_judged_one_by_one_and_unknown_ones_not_at_all():
    fragments, labels = corpus()
    labels = [[label[2:] or "other" for label in row] for row in labels]
    index = next(i for i, words in enumerate(fragments) if words[0] == "we")
    labels[index][1], labels[index][-1], labels[index + 1][0] = "LOC", None, None
    found = Labeler(encoder=None).audit([*fragments, []], [*labels, []])
    assert places(found) == {(index, 1, 2): (["LOC"], ["other"])}


def test_differences_are_whole_spans_with_agreement_on_both_sides():
    rng, names = random.Random(0), ["O", "O", "B-X", "I-X", "B-Y", "I-Y"]
    reader = SpanLabels(set(names))
    for _ in range(300):
        one = rng.choices(names, k=8)
        other = [rng.choice(names) if rng.random() < 0.3 else name for name in one]
        mended = list(one)
        for start, stop in _differences(one, other, reader):
            assert one[start:stop] != other[start:stop]
            for edge in {start, stop} - {0, 8}:
                assert one[edge - 1] == other[edge - 1] or one[edge] == other[edge]
                assert not any(i < edge < j for i, j, _ in reader.spans(one) + reader.spans(other))
            mended[start:stop] = other[start:stop]
        assert mended == other


def test_bad_input_is_named():
    fragments, labels = corpus(4)
    with pytest.raises(InputError, match="needs 5 or more that are labeled, and there are 4"):
        Labeler(encoder=None).audit(fragments, labels)
    with pytest.raises(InputError, match="4 sequences, but labels for 3"):
        Labeler(encoder=None).audit(fragments, labels[:3])
