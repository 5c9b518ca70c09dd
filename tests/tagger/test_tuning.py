"""`Tagger.tune`, on a made-up model whose faults are known."""

import json
import pickle
import zlib

import numpy as np
import pytest

from gugo_engine import FunctionTagger, InputError, Labeler, Rules
from gugo_engine.corpus.metrics import evaluate
from gugo_engine.tagger import learned

LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-MISC", "I-MISC"]
# What the model takes each kind of word for, and what gold calls it. It is sure of far too much.
BELIEFS = {"p": "B-PER", "q": "I-PER", "l": "B-LOC", "m": "B-MISC", "o": "O", "z": "O", "n": "O"}
TRUTHS = BELIEFS | {"m": "O", "z": "B-LOC"}


def scores(words):
    rng = np.random.default_rng(zlib.crc32(" ".join(words).encode()))
    believed = np.eye(len(LABELS))[[LABELS.index(BELIEFS[word[0]]) for word in words]]
    return 12 * believed + 4 * rng.normal(size=believed.shape)


def model(rules=None):
    return FunctionTagger(scores, LABELS, logits=True, rules=rules and Rules.parse(rules))


def corpus(count, seed, phrases=("o", "o", "pq", "p", "l", "m")):
    rng = np.random.default_rng(seed)
    kinds = ["".join(rng.choice(phrases, 4)) for _ in range(count)]
    words = [[f"{kind}{rng.integers(10**6)}" for kind in row] for row in kinds]
    return words, [[TRUTHS[kind] for kind in row] for row in kinds]


@pytest.fixture(scope="module")
def tuned():
    return model().tune(*corpus(150, 0))


def test_tuning_drops_a_type_that_the_data_lacks_and_mends_confidence(tuned):
    words, gold = corpus(200, 1)

    def overconfidence(tagger):
        return np.mean(
            [
                confidence - (label == right)
                for each, row in zip(tagger.tag(words, confidence=True), gold, strict=True)
                for label, confidence, right in zip(each.labels, each.confidences, row, strict=True)
            ]
        )

    before, after = (evaluate(gold, x.predict(words))["span_f1"] for x in (model(), tuned))
    assert after > before + 0.1
    assert not any("MISC" in label for row in tuned.predict(words) for label in row)
    assert abs(overconfidence(tuned)) < 0.03 < 0.1 < overconfidence(model())


def test_the_report_is_what_new_text_gets(tuned):
    (words, gold), (new, truth), report = corpus(150, 0), corpus(1000, 1), tuned.tuning_report_
    assert (report.sequences, report.metric, report.unused_types) == (150, "span F1", ("MISC",))
    assert report.before == pytest.approx(evaluate(gold, model().predict(words))["span_f1"])
    assert report.after < evaluate(gold, tuned.predict(words))["span_f1"]
    assert report.after == pytest.approx(evaluate(truth, tuned.predict(new))["span_f1"], abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_trained_model_gains_nothing_from_a_little_more_of_the_same_and_keeps_its_labels(seed):
    def noisy(count, seed):
        words, gold = corpus(count, seed, ("o", "o", "pq", "p", "l"))
        rng = np.random.default_rng(seed)
        return [[w[0] if rng.random() < 0.8 else "?" for w in row] for row in words], gold

    labeler, (new, _) = Labeler(encoder=None).fit(*noisy(400, seed)), noisy(100, 9)
    before = labeler.predict(new)
    report = labeler.tune(*noisy(60, 10 + seed)).tuning_report_
    assert labeler.predict(new) == before
    assert report.after == report.before


def test_gold_may_have_another_scheme_and_spelling(tuned):
    words, gold = corpus(150, 0)
    closed = {("B", False): "S", ("I", False): "E"}
    bioes = [
        [
            a if a == "O" else f"{closed.get((a[0], b[0] == 'I'), a[0])}_{a[2:]}"
            for a, b in zip(row, [*row[1:], "O"], strict=True)
        ]
        for row in gold
    ]
    np.testing.assert_allclose(model().tune(words, bioes)._tuned[1].matrix, tuned._tuned[1].matrix)


def test_unknown_labels_and_empty_sequences_add_nothing(tuned):
    (words, gold), (more, _) = corpus(150, 0), corpus(20, 3)
    again = model().tune([[], *words, *more], [[], *gold, *([None] * len(row) for row in more)])
    np.testing.assert_allclose(again._tuned[1].matrix, tuned._tuned[1].matrix)
    assert again.predict([[], words[0]]) == tuned.predict([[], words[0]])


RULES = """
[[text]]
name = "right"
regex = "^z"
label = "LOC"
weight = "learn"

[[text]]
name = "wrong"
regex = "^o"
label = "PER"
weight = "learn"

[[text]]
name = "idle"
regex = "^never"
label = "PER"
weight = "learn"

[[count]]
name = "harmful"
label = "LOC"
at_most = 2
"""


def test_rules_get_weights_and_an_account():
    words, gold = corpus(100, 0, ("o", "o", "o", "pq", "l", "z"))
    tagger = model(RULES).tune(words, gold)
    found = {rule.name: rule for rule in tagger.tuning_report_.rules}
    right, harmful = found["right"], found["harmful"]
    assert right.weight > 2 > 0 > found["wrong"].weight
    assert (found["idle"].weight, found["idle"].fired) == (0, 0)
    assert right.fired == sum(any(word[0] == "z" for word in row) for row in words)
    assert right.learned and right.broken_by_gold == 0 and right.fixed > 10 * right.broke
    assert not harmful.learned
    assert harmful.broken_by_gold == sum(row.count("B-LOC") > 2 for row in gold) > 0

    def wholly_right():
        return np.array([a == b for a, b in zip(tagger.predict(words), gold, strict=True)])

    with_rule = wholly_right()
    learned = {rule: rule.weight for rule in tagger.rules if rule.learns}
    tagger.rules = Rules.parse(RULES.partition("[[count]]")[0]).with_weights(learned)
    without = wholly_right()
    wanted = sum(with_rule > without), sum(with_rule < without)
    assert (harmful.fixed, harmful.broke) == pytest.approx(wanted, abs=3)  # It is cross-validated.
    assert harmful.broke > 0


def test_a_rule_may_add_a_type_that_gold_has():
    words, gold = corpus(60, 0, ("o", "pq", "n"))
    gold = [
        ["B-ID" if word[0] == "n" else label for word, label in zip(*rows, strict=True)]
        for rows in zip(words, gold, strict=True)
    ]
    rules = '[[text]]\nregex = "^n"\nlabel = "ID"\nnew_type = true\nweight = "learn"'
    tagger = model(rules).tune(words, gold)
    assert evaluate(gold, tagger.predict(words))["span_f1"] > 0.9


def test_plain_labels_are_tuned_by_accuracy():
    words, gold = corpus(60, 0, ("p", "l", "m"))
    names = {"B-PER": "noun", "B-LOC": "verb", "O": "verb"}
    tagger = FunctionTagger(lambda x: scores(x)[:, 1::2], ["noun", "verb", "rare"], logits=True)
    report = tagger.tune(words, [[names[label] for label in row] for row in gold]).tuning_report_
    assert report.metric == "accuracy"
    assert report.before < 0.75 and report.after > 0.9


def test_a_tuning_survives_packing_and_pickling(tuned):
    words, _ = corpus(30, 2)
    config, arrays = learned.pack(tuned._tuned, "t")
    opened = model()
    opened._tuned = learned.unpack(LABELS, json.loads(json.dumps(config)), arrays, "t")
    assert opened.predict(words) == tuned.predict(words)
    opened._tuned = pickle.loads(pickle.dumps(tuned._tuned))
    assert opened.predict(words) == tuned.predict(words)
    for name, array in arrays.items():
        for damaged in (array[:-1], np.full(array.shape, np.nan)):
            with pytest.raises(ValueError, match="not valid"):
                learned.unpack(LABELS, config, arrays | {name: damaged}, "t")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "no labels"),
        ([], "1 sequences, but labels for 0"),
        ([["O"]], "2 fragments, but 1 labels"),
        (["OO"], r"labels\[0\]"),
        ([[0, 1]], "give names"),
        ([[None, None]], "no sequence holds a labeled fragment"),
        ([["O", "B-DATE"]], "the model has no 'B-DATE', only LOC, MISC, O, PER"),
    ],
)
def test_bad_labels_are_refused_and_leave_the_model_as_it_was(labels, message):
    tagger = model()
    with pytest.raises(InputError, match=message):
        tagger.tune([["o1", "p1"]], labels)
    assert tagger.tuning_report_ is None
