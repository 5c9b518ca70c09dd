import pickle
from itertools import chain

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from gugo_engine import Engine, Labeler, Rules, score
from gugo_engine.corpus.metrics import evaluate
from gugo_engine.errors import InputError, ModelError
from gugo_engine.neural import priors
from gugo_engine.neural.network import SETTINGS, Settings
from gugo_engine.text.spans import spans
from made_up import echoes, entities, reports
from tiny_models import tiny_encoder


@pytest.fixture(scope="module", autouse=True)
def quick_networks():
    with pytest.MonkeyPatch.context() as patch:
        quick = Settings(hidden=16, mlp=32, learning_rate=0.02, least_steps=6, epochs=8)
        patch.setitem(SETTINGS, "default", quick)
        yield


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def flat():
    return Labeler(encoder=None).fit(*entities(120))


@pytest.fixture(scope="module")
def neural(encoder):
    return Labeler(encoder).fit(*entities(120))


@pytest.fixture(params=["flat", "neural"])
def labeler(request):
    return request.getfixturevalue(request.param)


def accuracy(labeler, data, search=None):
    return evaluate(data[1], labeler.predict(data[0], search=search))["micro_f1"]


def test_it_learns_entities_and_their_scheme(labeler):
    assert labeler.score(*entities(30, seed=1)) == 1
    assert (labeler.unit_, labeler.scheme_) == ("word", "iob2")
    assert labeler.classes_ == ["B-LOC", "B-PER", "I-LOC", "I-PER", "O"]


def test_the_networks_learn_and_flat_priors_are_flat(neural, flat):
    assert accuracy(neural, entities(30, seed=1), "argmax") > 0.85
    assert np.all(flat.sequence_boards([["Ada", "left"]])[0].priors == 0.2)


def test_position_tells_sentences_apart():
    labeler = Labeler(encoder=None).fit(*reports(60))
    assert (labeler.unit_, labeler.scheme_) == ("text", None)
    assert labeler.score(*reports(20, seed=1)) == 1


def test_the_papers_weights_keep_transitions_with_a_gap():
    labeler = Labeler(encoder=None, weights="observed").fit(*echoes(300))
    assert "X, then any label, then X" in [clue.text for clue in labeler.mined_clues()]


def test_clue_weights_are_fitted_on_priors_that_did_not_see_the_labels(encoder, monkeypatch):
    memorising = Settings(hidden=32, dropout=0, learning_rate=0.02, least_steps=2, epochs=40)
    monkeypatch.setitem(SETTINGS, "default", memorising)
    rng = np.random.default_rng(0)
    data = [rng.choice(list(pool), (24, 6)).tolist() for pool in ("abcdefghijklmnop", "XY")]
    labeler = Labeler(encoder).fit(*data, dev=data)  # With this dev, nothing stops the networks.
    assert accuracy(labeler, data, "argmax") > 0.8
    assert labeler._scorer.clues.chain.scale < 0.2


def test_the_networks_take_unknown_labels_and_sample_weights(encoder):
    fragments, labels = entities(60)
    hidden = [[None, *row[1:]] if k % 2 else row for k, row in enumerate(labels)]
    wrong, weights = [["O"] * len(row) for row in labels], [1] * 60 + [0.001] * 60
    labeler = Labeler(encoder).fit(fragments * 2, hidden + wrong, sample_weight=weights)
    assert accuracy(labeler, entities(30, seed=1), "argmax") > 0.8


def test_boards_are_what_predict_decodes(labeler):
    sequences = [*entities(3, seed=2)[0], [], ["Dov"]]
    for board, names in zip(
        labeler.sequence_boards(sequences), labeler.predict(sequences), strict=True
    ):
        assert Engine().label(board.scores, board.clues, logits=True).names == names
        np.testing.assert_allclose(board.priors.sum(axis=1), 1)
    assert labeler.predict([]) == []


def test_a_board_does_not_depend_on_its_batch(neural, monkeypatch):
    monkeypatch.setattr(priors, "_EMBEDDED_AT_ONCE", 9)
    sequences = entities(8, seed=3)[0]
    for sequence, together in zip(sequences, neural.predict_proba(sequences), strict=True):
        np.testing.assert_allclose(together, neural.predict_proba([sequence])[0], rtol=1e-3)


@pytest.mark.parametrize("weights", ["fitted", "observed"])
def test_the_reasons_in_words_add_up_to_the_engines_score(weights):
    labeler = Labeler(encoder=None, weights=weights).fit(*echoes(150))
    rng = np.random.default_rng(0)
    for sequence in echoes(5, seed=1)[0]:
        (board,), labels = labeler.sequence_boards([sequence]), rng.integers(0, 3, 10).tolist()
        total = sum(reason.weight for reason in labeler._scorer.reasons(sequence, labels))
        total += sum(weight for stage in labeler._fitted for *_, weight in stage.fired(labels))
        assert total == pytest.approx(
            score(board.scores, board.clues, labels, logits=True), abs=1e-4
        )


def test_a_broken_span_is_given_as_a_reason(flat):
    assert flat._scorer.reasons(["Vale"], [3])[-1].weight == -np.inf


def test_clues_are_listed_with_count_chi_square_and_weight():
    fragments, labels = entities(120)
    labeler = Labeler(encoder=None, weights="observed").fit(fragments, labels)
    clues = {clue.text: clue for clue in labeler.mined_clues()}
    oslo, pair = clues["B-LOC where the word is 'oslo'"], clues["B-PER, then I-PER"]
    assert (oslo.count, oslo.weight) == (list(chain(*fragments)).count("Oslo"), 1)
    followed = sum(row[:-1].count("B-PER") for row in labels)
    assert pair.weight == pytest.approx(list(chain(*labels)).count("I-PER") / followed)
    assert all(clue.chi_square > 3.84 and 0 < clue.weight <= 1 for clue in clues.values())
    assert labeler.mined_clues(3) == labeler.mined_clues()[:3]


def test_the_screen_keeps_fewer_clues(flat):
    screened = Labeler(encoder=None, screen=True).fit(*entities(120))
    assert 0 < len(screened.mined_clues()) < len(flat.mined_clues())


def test_the_papers_setting_has_its_sizes(encoder):
    labeler = Labeler(encoder, network="paper").fit([["a", "b"]], [["A", "B"]])
    assert labeler._scorer.priors.networks[0].hidden.weight.shape == (200, 768)


@pytest.mark.parametrize("search", ["paper", "vanilla", "viterbi"])
def test_every_search_gives_valid_spans(neural, search):
    for labels in neural.predict([["Vale", "Elm", "Marsh", "left"]], search=search):
        assert spans(labels, "iob2", strict=True) == spans(labels)


def test_long_text_keeps_every_span_whole_across_the_seams(neural):
    fragments, labels = (list(chain(*rows)) for rows in entities(130, seed=4))
    assert len(fragments) > 600
    assert neural.predict([fragments]) == [labels]


@pytest.mark.parametrize("word", ["\u200b", "\u00ad", "\ufeff", "", "\ud800"])
def test_a_word_that_the_tokenizer_drops_gets_a_label(labeler, word):
    long, short = labeler.predict([["we", "met", "Ada", word, "in", "Oslo", "."], [word]])
    assert (len(long), long[2], long[5], len(short)) == (7, "B-PER", "B-LOC", 1)


def test_iob1_and_stray_spans_in_training_data():
    fragments, labels = entities(80)
    iob1 = [[label.replace("B-", "I-") for label in row] for row in labels]
    assert Labeler(encoder=None).fit(fragments, iob1).scheme_ == "iob1"
    stray = Labeler(encoder=None).fit(fragments, iob1[:5] + labels[5:])
    assert stray.scheme_ == "iob2" and stray.score(fragments, labels) > 0.95
    assert Labeler(encoder=None, scheme=None).fit(fragments, labels).scheme_ is None


@pytest.mark.parametrize("count", [1, 2, 5])
@pytest.mark.parametrize("with_encoder", [False, True])
def test_the_smallest_corpora_train(count, with_encoder, encoder):
    labeler = Labeler(encoder if with_encoder else None).fit(
        [["a"], []] * count, [["A"], []] * count
    )
    assert labeler.predict([["b", "c"], []]) == [["A", "A"], []]


def test_a_thousand_labels():
    words = [[f"w{i}", f"w{i + 500}"] for i in range(500)]
    labels = [[word.upper() for word in row] for row in words]
    labeler = Labeler(encoder=None, weights="observed").fit(words * 3, labels * 3)
    assert labeler.predict(words[:2]) == labels[:2]


@pytest.mark.slow
def test_the_seed_fixes_the_model_and_torchs_generator_is_left_alone(encoder):
    data, state = entities(20), torch.get_rng_state()
    with torch.no_grad():
        runs = [Labeler(encoder, seed=seed).fit(*data) for seed in (1, 1, 2)]
    first, again, other = (run.predict_proba(data[0][:1])[0] for run in runs)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_each_stage_of_progress_rises_to_its_total(encoder):
    stages = {}

    def hear(stage, done, total):
        stages.setdefault(stage, []).append(done / total)

    Labeler(encoder, progress=hear).fit(*reports(12))
    assert list(stages) == ["Encoding", "Training priors", "Mining clues", "Fitting weights"]
    assert all(shares == sorted(shares) and shares[-1] == 1 for shares in stages.values())


def test_it_pickles(labeler):
    sequences = entities(3, seed=5)[0]
    assert pickle.loads(pickle.dumps(labeler)).predict(sequences) == labeler.predict(sequences)


def test_scikit_learn_can_clone_and_search_it(flat):
    assert repr(clone(flat)) == "Labeler(encoder=None)" and not hasattr(clone(flat), "classes_")
    search = GridSearchCV(Labeler(encoder=None), {"weights": ["fitted", "observed"]}, cv=2)
    assert search.fit(*entities(60)).best_score_ > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "nothing to train on"),
        (([[], []], [[], []]), "nothing to train on"),
        (([["a"]], None), "nothing to train on"),
        ((["ab"], [["A", "B"]]), r"fragments\[0\] is of type str"),
        (([["a"]], [[1]]), r"labels\[0\]\[0\] is 1"),
        (([["a"]], [["A"], ["A"]]), "1 sequences, but labels for 2"),
        (([["a"], ["b"]], [["A"], []]), "sequence 1 has 1 fragments, but 0 labels"),
        (([["a"]], [["A"]], [0, 1]), "groups"),
        (([["a"]], [["A"]], None, [["a"]]), "dev: give a pair"),
        (([["a"]], [["A"]], None, ([], [])), "dev holds no"),
        (([["a"]], [["A"]], None, ([["a"]], [[]])), "dev: sequence 0"),
        (([["a"] * 5000], [list(map(str, range(5000)))]), "limit is 4,096"),
    ],
)
def test_bad_data_is_named_before_any_encoder_is_opened(arguments, message, monkeypatch):
    monkeypatch.delattr(Labeler, "_open_encoder")
    with pytest.raises(InputError, match=message):
        Labeler().fit(*arguments)


@pytest.mark.parametrize(
    "params",
    [
        {"unit": "line"},
        {"scheme": "iob3"},
        {"seed": -1},
        {"seed": None},
        {"seed": False},
        {"encoder": ""},
        {"x": 1},
    ],
)
def test_bad_parameters_are_named(params):
    with pytest.raises(InputError, match=next(iter(params))):
        Labeler(encoder=None).set_params(**params).fit([["a"]], [["A"]])


def test_rules_and_schemes_that_do_not_suit_the_labels_fail_before_training(monkeypatch):
    monkeypatch.delattr(Labeler, "_open_encoder")
    with pytest.raises(InputError, match="NOPE"):
        Labeler(rules=Rules.parse('[[count]]\nlabel = "NOPE"\nat_most = 1')).fit(*reports(3))
    with pytest.raises(InputError, match="AIM"):
        Labeler(scheme="bioes").fit(*reports(3))
    with pytest.raises(InputError, match="'bioes' allows only 0 of"):
        Labeler(scheme="bioes").fit(*entities(9))


def test_an_unfitted_labeler_says_so_and_writes_nothing(tmp_path):
    labeler = Labeler(encoder=None)
    for call in (
        labeler.mined_clues,
        lambda: labeler.predict([["a"]]),
        lambda: labeler.save(tmp_path / "m"),
    ):
        with pytest.raises(ModelError, match="not fitted"):
            call()
    assert not list(tmp_path.iterdir())
