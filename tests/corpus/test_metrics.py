import random

import pytest
from seqeval import metrics as seqeval
from seqeval import scheme as schemes
from sklearn.metrics import f1_score, precision_recall_fscore_support

from gugo_engine.corpus.metrics import evaluate
from gugo_engine.errors import InputError
from gugo_engine.text.spans import detect_scheme, spans

LETTERS = {"iob1": "BI", "iob2": "BI", "bioes": "BIES", "bilou": "BILU"}
SEQEVAL = {
    "iob1": schemes.IOB1,
    "iob2": schemes.IOB2,
    "bioes": schemes.IOBES,
    "bilou": schemes.BILOU,
}


def written(scheme, rng):
    """Well-formed labels, and the spans that they were written from."""
    labels, found = [], []
    for _ in range(rng.randint(1, 8)):
        if rng.random() < 0.4:
            labels.append("O")
            continue
        kind, length = rng.choice(["X", "creative-work"]), rng.randint(1, 3)
        touches = bool(found) and found[-1][1:] == (len(labels), kind)
        letters = ["I" if scheme == "iob1" and not touches else "B"] + ["I"] * (length - 1)
        if len(LETTERS[scheme]) == 4:
            letters[-1] = LETTERS[scheme][2 if length > 1 else 3]
        found.append((len(labels), len(labels) + length, kind))
        labels += [f"{letter}-{kind}" for letter in letters]
    return labels, found


def noisy_pair(scheme, seed):
    rng = random.Random(seed)
    gold = [written(scheme, rng)[0] for _ in range(40)]
    names = ["O"] + [f"{letter}-{kind}" for letter in LETTERS[scheme] for kind in ("X", "Z")]
    return gold, [[rng.choice(names) if rng.random() < 0.3 else y for y in row] for row in gold]


@pytest.mark.parametrize("scheme", LETTERS)
def test_spans_and_scheme_are_recovered(scheme):
    rng = random.Random(0)
    examples = [written(scheme, rng) for _ in range(200)]
    assert detect_scheme(labels for labels, _ in examples) == scheme
    for labels, found in examples:
        assert spans(labels) == spans(labels, scheme, strict=True) == found


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scheme", LETTERS)
def test_conll_f1_agrees_with_seqeval(scheme, seed):
    gold, predicted = noisy_pair(scheme, seed)
    # seqeval's default mode knows the ends of spans only as E and S.
    rename = str.maketrans("LU", "ES")
    renamed = [[[y.translate(rename) for y in row] for row in side] for side in (gold, predicted)]
    assert evaluate(gold, predicted)["span_f1"] == pytest.approx(seqeval.f1_score(*renamed))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scheme", ["iob2", "bioes", "bilou"])
def test_strict_f1_agrees_with_seqeval(scheme, seed):
    gold, predicted = noisy_pair(scheme, seed)
    expected = seqeval.f1_score(gold, predicted, mode="strict", scheme=SEQEVAL[scheme])
    assert evaluate(gold, predicted)["strict_span_f1"] == pytest.approx(expected)


def test_strict_iob1_wants_b_only_after_its_own_type():
    labels = ["B-X", "O", "I-X", "B-X", "B-Y"]
    assert spans(labels, "iob1", strict=True) == [(2, 3, "X"), (3, 4, "X")]


@pytest.mark.parametrize("seed", range(5))
def test_fragment_f1_agrees_with_scikit_learn(seed):
    gold, predicted = noisy_pair("iob2", seed)
    scores = evaluate(gold, predicted)
    flat = [[label for row in side for label in row] for side in (gold, predicted)]
    assert scores["micro_f1"] == pytest.approx(f1_score(*flat, average="micro"))
    assert scores["macro_f1"] == pytest.approx(f1_score(*flat, average="macro"))
    columns = precision_recall_fscore_support(*flat, zero_division=0)
    for row, expected in zip(scores["per_label"].values(), zip(*columns, strict=True), strict=True):
        assert list(row.values()) == pytest.approx(expected)


def test_iob1_data(read):
    labels = read("a.txt", "Ann I-PER\nBo B-PER\nin O\nOslo I-LOC\n\nCy I-PER\n").labels
    scores = evaluate(labels, labels)
    assert detect_scheme(labels) == "iob1"
    assert scores["span_f1"] == scores["strict_span_f1"] == scores["micro_f1"] == 1


@pytest.mark.parametrize(
    "classes", [["OBJECTIVE", "METHODS"], ["BACKGROUND", "INTRO"], ["A-", "N|"], ["S", "E"]]
)
def test_labels_that_are_not_spans(classes):
    scores = evaluate([classes], [classes])
    assert scores["per_label"].keys() == set(classes)
    assert scores["span_f1"] is scores["strict_span_f1"] is None


def test_malformed_spans():
    scores = evaluate([["B-X", "I-X"]], [["I-X", "I-X"]])
    assert (scores["strict_span_f1"], scores["span_f1"]) == (0, 1)


def test_a_few_slips_do_not_change_the_scheme():
    assert detect_scheme([["B-X", "I-X", "O"]] * 9 + [["O", "I-X"]]) == "iob2"


def test_spans_predicted_where_there_are_none():
    assert evaluate([["O", "O"]], [["B-X", "O"]])["span_f1"] == 0


@pytest.mark.parametrize("predicted", [[], [["O", "O"]], ["O"]])
def test_shapes_must_match(predicted):
    with pytest.raises(InputError, match="sequence"):
        evaluate([["O"]], predicted)


@pytest.mark.parametrize(
    "sides",
    [
        ("I-X I-X O I-Y", "B-X I-X O B-Y"),
        ("B-X I-X O B-Y", "I-X I-X O I-Y"),
        ("B-X M-X E-X O S-Y", "B-X I-X I-X O B-Y"),
        ("X-B X-I O", "B-X I-X O"),
        ("I-X O", "B-X O"),
    ],
)
def test_each_side_is_judged_in_its_own_scheme(sides):
    scores = evaluate(*([side.split()] for side in sides))
    assert scores["span_f1"] == scores["strict_span_f1"] == scores["sequence_accuracy"] == 1


def test_a_spelling_is_no_mistake():
    assert evaluate([["B_X", "I_X", "O"]], [["B-X", "I-X", "O"]])["micro_f1"] == 1


def test_runs_of_plain_labels_are_fields():
    scores = evaluate([["n", "street", "street"], ["n"]], [["n", "street", "city"], ["n"]])
    assert scores["field_f1"] == pytest.approx(2 * 2 / (3 + 4))
    assert (scores["sequence_accuracy"], scores["span_f1"]) == (0.5, None)


def test_unknown_gold_labels_count_for_nothing():
    scores = evaluate([["B-X", None, "I-X", "O"], [None]], [["B-X", "B-Y", "I-X", "O"], ["B-Y"]])
    assert scores["micro_f1"] == scores["span_f1"] == scores["sequence_accuracy"] == 1
    assert scores["per_label"].keys() == {"B-X", "I-X", "O"}


def test_a_stray_label_leaves_the_spans_scored():
    assert evaluate([["B-X", "I-X", "0", "O"]], [["B-X", "I-X", "O", "O"]])["strict_span_f1"] == 1
