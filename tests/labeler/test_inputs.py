"""Feature dicts, sample weights, unknown labels, spellings of labels, and raw text."""

import pickle
import random

import numpy as np
import pytest

from gugo_engine import InputError, Labeler, Rules, score
from gugo_engine.text.sequences import as_sequences
from made_up import entities


def measured(count, seed=0, unit=1.0):
    """Dicts with no text: `kind` settles the label of some, and the sign of `size` of the rest."""
    rng, fragments, labels = random.Random(seed), [], []
    for _ in range(count):
        kinds, signs = rng.choices("ab", k=5), rng.choices([-1, 1], k=5)
        pairs = list(zip(kinds, signs, strict=True))
        fragments.append([{"kind": k, "size": s * unit * rng.uniform(1, 2)} for k, s in pairs])
        labels.append(["A" if k == "a" else "BIG" if s > 0 else "SMALL" for k, s in pairs])
    return fragments, labels


@pytest.fixture(scope="module")
def on_dicts():
    return Labeler(encoder=None).fit(*measured(60))


@pytest.mark.parametrize("unit", [1.0, 1e9])
def test_features_of_any_size_are_learned(unit):
    labeler = Labeler(encoder=None).fit(*measured(60, unit=unit))
    assert labeler.score(*measured(20, seed=1, unit=unit)) == 1


def test_sklearn_crfsuite_s_calls(on_dicts):
    fragments, labels = measured(2, seed=1)
    assert on_dicts.predict_single(fragments[0]) == labels[0]
    marginals = on_dicts.predict_marginals(fragments)
    assert [[max(each, key=each.get) for each in row] for row in marginals] == labels
    assert sum(marginals[0][0].values()) == pytest.approx(1)
    assert on_dicts.predict_marginals_single(fragments[1]) == marginals[1]


@pytest.mark.parametrize("rule", ['[[text]]\nregex = "a"\nlabel = "A"', "[[same_word]]"])
def test_a_rule_on_text_refuses_dicts_that_have_none(on_dicts, rule):
    with pytest.raises(InputError, match=r'the rule .* reads only a feature dict\'s "text"'):
        on_dicts.predict(measured(1)[0], rules=Rules.parse(rule + "\nweight = 1"))


def test_dev_must_have_the_features_of_train():
    fragments, labels = measured(4)
    words = [["word"] * 5] * 4
    for train, dev in (fragments, words), (words, fragments):
        with pytest.raises(InputError, match=r"dev: .* the feature '(kind|text)'"):
            Labeler(encoder=None).fit(train, labels, dev=(dev, labels))


@pytest.mark.parametrize("value", [10**400, np.datetime64("2020")], ids=["huge", "date"])
def test_a_value_that_is_no_float_is_named(value):
    with pytest.raises(InputError, match="the feature 'when' is"):
        Labeler(encoder=None).fit([[{"when": value}]], [["A"]])


def test_score_needs_labels(on_dicts):
    with pytest.raises(InputError, match="labels is of type NoneType"):
        on_dicts.score(measured(1)[0], None)


def test_every_call_takes_dicts(on_dicts, tmp_path):
    fragments, labels = measured(4, seed=1)
    on_dicts.save(tmp_path)
    for labeler in (on_dicts, Labeler.load(tmp_path), pickle.loads(pickle.dumps(on_dicts))):
        assert labeler.feature_keys_ == ("kind", "size")
        assert [tagged.labels for tagged in labeler.tag(fragments, confidence=True)] == labels
        assert labeler.decode(labeler.boards(fragments)) == labels
        best = labeler.predict_proba(fragments)[0].argmax(axis=1)
        assert [labeler.classes_[k] for k in best] == labels[0]
        assert [square.label for square in labeler.explain(fragments)[0].squares] == labels[0]


def test_reasons_weigh_a_feature_by_its_value(on_dicts):
    (sequence,), labels = measured(1, seed=2)[0], [0, 1, 2, 1, 0]
    (board,) = on_dicts.sequence_boards([sequence])
    reasons = on_dicts._scorer.reasons(as_sequences([sequence])[0], labels)
    total = score(board.scores, board.clues, labels, logits=True)
    assert sum(reason.weight for reason in reasons) == pytest.approx(total, abs=1e-4)
    assert f"A where it has the feature 'size', at {sequence[0]['size']:g}" in [
        r.text for r in reasons
    ]


def test_a_dicts_text_serves_the_built_in_features_and_the_rules():
    def with_parts(rows):
        return [[{"text": word, "pos": "X"} for word in row] for row in rows]

    fragments, labels = entities(60)
    labeler = Labeler(encoder=None).fit(with_parts(fragments), labels)
    test = with_parts([["we", "met", "Ada", "in", "Oslo", "."]])
    assert [span.text for span in labeler.tag(test)[0].spans] == ["Ada", "Oslo"]
    rules = Rules.parse('[[text]]\nregex = "Ada"\nlabel = "B-LOC"\nweight = "always"')
    assert labeler.predict(test, rules=rules)[0][2] == "B-LOC"
    with pytest.raises(InputError, match=r"'pos'.*'we met Ada'"):
        labeler.tag(["we met Ada"])


def test_input_that_lacks_what_training_had_is_refused(on_dicts):
    with pytest.raises(InputError, match="trained with the feature 'size'"):
        on_dicts.predict([[{"kind": "a"}]])
    with pytest.raises(InputError, match="trained with the feature 'text'"):
        Labeler(encoder=None).fit(*entities(4)).predict([[{"word": "Ada"}]])
    with pytest.raises(InputError, match="trained on feature dicts"):
        Labeler(encoder=None).fit([[{"a": 1}, {"b": 1}]], [["A", "B"]]).predict([["a"]])
    with pytest.raises(InputError, match="encoder=None"):
        Labeler("no encoder is opened").fit(*measured(3))
    with pytest.raises(InputError, match=r'fragments\[0\]\[0\]\["text"\] is 3'):
        on_dicts.predict([[{"text": 3}]])


@pytest.mark.parametrize(("weights", "expected"), [((5, 1), "A"), ((1, 5), "B"), ((0, 1e-9), "B")])
def test_sample_weights_settle_a_disagreement(weights, expected):
    labeler = Labeler(encoder=None).fit([["a"]] * 40, [["A"], ["B"]] * 20, None, None, weights * 20)
    assert labeler.predict([["a"]]) == [[expected]]
    share = max(weights) / sum(weights)
    assert labeler.predict_proba([["a"]])[0].max() == pytest.approx(share, abs=0.05)


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, np.nan], [[1], [1]], "ab"])
def test_bad_sample_weights_are_named(weights):
    with pytest.raises(InputError, match="sample_weight"):
        Labeler(encoder=None).fit([["a"], ["b"]], [["A"], ["B"]], sample_weight=weights)


@pytest.mark.parametrize("options", [{}, {"screen": True}, {"weights": "observed"}])
def test_unknown_labels_are_no_class_and_are_not_read_as_outside(options):
    fragments, labels = entities(200)
    rng = random.Random(0)
    hidden = [[None if rng.random() < 0.6 else label for label in row] for row in labels]
    labeler = Labeler(encoder=None, **options).fit(fragments, hidden)
    assert (labeler.classes_, labeler.scheme_) == (
        ["B-LOC", "B-PER", "I-LOC", "I-PER", "O"],
        "iob2",
    )
    assert labeler.score(*entities(30, seed=1)) > (0.8 if options else 0.99)
    with pytest.raises(InputError, match="nothing to train on"):
        labeler.fit([["a"]], [[None]])


@pytest.mark.parametrize(
    "spell", [lambda x: x.replace("-", "_"), lambda x: "-".join(x.split("-")[::-1])]
)
def test_labels_come_back_as_they_were_spelled(spell):
    (fragments, labels), (test, gold) = entities(60), entities(10, seed=1)
    labeler = Labeler(encoder=None).fit(fragments, [list(map(spell, row)) for row in labels])
    assert labeler.scheme_ == "iob2"
    assert labeler.predict(test) == [list(map(spell, row)) for row in gold]
    assert labeler.tag(["we met Bruno Vale"])[0].fields == {"PER": ["Bruno Vale"]}


def test_a_rare_stray_label_is_named_and_costs_no_scheme():
    fragments, labels = entities(60)
    place = labels[7].index("O")
    labels[7][place] = "0"
    with pytest.warns(UserWarning, match=rf"'0' \(1 in all, first at labels\[7\]\[{place}\]"):
        labeler = Labeler(encoder=None).fit(fragments, labels)
    assert labeler.scheme_ == "iob2" and "0" not in labeler.classes_


def test_raw_text_is_cut_as_the_training_text_was(tmp_path):
    rows = [[f"{number}", "N.", "Main", "St.,", "Apt.", f"{number}B"] for number in range(30)]
    labels = ["number", "street", "street", "street", "unit", "unit"]
    Labeler(encoder=None).fit(rows, [labels] * 30).save(tmp_path)
    (tagged,) = Labeler.load(tmp_path).tag(["123 N. Main St., Apt. 4B"])
    assert tagged.fields == {"number": ["123"], "street": ["N. Main St.,"], "unit": ["Apt. 4B"]}


def test_a_data_frame_is_not_taken_for_its_column_names(on_dicts):
    frame = pytest.importorskip("pandas").DataFrame({"kind": ["a", "b"], "size": [1, 2]})
    with pytest.raises(InputError, match=r"fragments\[0\] is of type DataFrame"):
        on_dicts.predict([frame])


def test_tuning_takes_groups_from_an_iterator():
    fragments, labels = entities(24)
    labeler, groups = Labeler(None).fit(*entities(30)), [i // 2 for i in range(24)]
    found = [
        np.concatenate(labeler.tune(fragments, labels, given).predict_proba(fragments, groups))
        for given in (groups, iter(groups))
    ]
    assert np.array_equal(*found)
