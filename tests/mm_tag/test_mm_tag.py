import pickle
import subprocess
import sys

import numpy as np
import pytest

from gugo_engine.errors import InputError, ModelError
from gugo_engine.mm_tag import MMTag
from gugo_engine.text.spans import spans
from mm_tag.made_up import later_word_task, names_task
from tiny_models import tiny_encoder

torch = pytest.importorskip("torch")

SMALL = {"hidden": 16, "simulations": 8, "rounds": 1}


@pytest.fixture(scope="module")
def tagger():
    return MMTag(None, **SMALL).fit(*names_task(60, seed=0))


@pytest.fixture(scope="module")
def from_scratch():
    tagger = MMTag(None, hidden=32, simulations=64, warm_start=False, rounds=7)
    return tagger.fit(*later_word_task(570, seed=0))


@pytest.mark.slow
def test_search_beats_the_raw_policy_when_a_later_word_decides(from_scratch):
    fragments, gold = later_word_task(300, seed=1)

    def solved(search):
        found = from_scratch.predict(fragments, search=search)
        return np.mean([row == labels for row, labels in zip(found, gold, strict=True)])

    assert solved("argmax") < 0.6
    assert solved(None) > 0.9


def test_the_value_forecasts_the_accuracy_of_new_sentences(from_scratch):
    fragments, gold = later_word_task(300, seed=2)
    games, names = from_scratch.play(fragments, simulations=1), np.array(from_scratch.classes_)
    reached = [np.mean(names[g.labels] == row) for g, row in zip(games, gold, strict=True)]
    assert np.corrcoef(reached, [game.values[-1] for game in games])[0, 1] > 0.8


@pytest.mark.slow
def test_it_learns_spans_and_detects_their_scheme(tagger):
    assert tagger.classes_ == ["B-LOC", "B-PER", "I-LOC", "I-PER", "O"]
    assert (tagger.scheme_, tagger.unit_) == ("iob2", "word")
    assert tagger.score(*names_task(30, seed=1)) == 1


def test_any_text_gets_a_label_for_each_fragment_and_valid_spans(tagger):
    fragments = [[], ["Quill", "Remo"], ["", "\u200b", "新"], ["Remo", "met"] * 350, []]
    for search in (None, "argmax"):
        found = tagger.predict(iter(fragments), list("aabbc"), search=search)
        assert [len(row) for row in found] == [0, 2, 3, 700, 0]
        assert all(spans(row, "iob2", strict=True) == spans(row) for row in found)
    assert tagger.predict([]) == []
    assert tagger.predict([[]]) == [[]]


@pytest.mark.slow
def test_a_model_with_an_encoder_is_saved_moved_and_loaded(tmp_path):
    stages = []
    tagger = MMTag(tiny_encoder(tmp_path / "a"), progress=lambda *now: stages.append(now), **SMALL)
    fragments, labels = names_task(30, seed=1)
    tagger.fit(*names_task(60, seed=0), dev=names_task(10, seed=2)).save(tmp_path / "model")
    finished = {stage for stage, done, total in stages if done == total}
    assert finished == {"Encoding", "Warm start", "Training by search"}
    assert tagger.score(fragments, labels) > 0.9
    (tmp_path / "a").rename(tmp_path / "b")
    loaded = MMTag.load(tmp_path / "model", encoder=tmp_path / "b")
    for ours, theirs in zip(tagger.play(fragments), loaded.play(fragments), strict=True):
        assert np.array_equal(ours.values, theirs.values)
    assert loaded.predict([[], ["Oslo"]]) == [[], ["B-LOC"]]
    with pytest.raises(ModelError, match="not the encoder"):
        MMTag.load(tmp_path / "model", encoder=tiny_encoder(tmp_path / "c", seed=1))


@pytest.mark.slow
def test_a_seed_fixes_the_model_and_leaves_torchs_own_generator_alone():
    def values(seed):
        tagger = MMTag(None, seed=seed, warm_start=False, **SMALL).fit(*names_task(8, seed=0))
        return tagger.play([["Ada", "left"]])[0].values.tolist()

    before = torch.get_rng_state()
    with torch.no_grad():
        assert values(1) == values(1) != values(2)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.slow
def test_the_papers_network_learns_clauses_from_one_sequence(tmp_path):
    clauses, labels = ["chop the leek", "boil for an hour", "serve it hot"], ["CUT", "COOK", "EAT"]
    MMTag(None, network="paper", **SMALL).fit([clauses], [labels]).save(tmp_path)
    loaded = MMTag.load(tmp_path)
    assert (loaded.unit_, loaded.scheme_, loaded.predict([clauses])) == ("text", None, [labels])


def test_it_clones_and_pickles(tagger):
    clone = pytest.importorskip("sklearn.base").clone(tagger)
    assert repr(clone) == "MMTag(encoder=None, hidden=16, simulations=8, rounds=1)"
    assert not hasattr(clone, "classes_")
    assert pickle.loads(pickle.dumps(tagger)).predict([["San", "Remo"]]) == [["B-LOC", "I-LOC"]]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rules": "rules.toml"}, "train a Labeler"),
        ({"network": "big"}, "network"),
        ({"hidden": 10**6}, "hidden must be at most"),
        ({"simulations": 0}, "simulations must be 1 or more"),
        ({"exploration": -1}, "exploration is -1"),
        ({"rounds": 0, "warm_start": False}, "rounds must be 1 or more"),
        ({"seed": None}, "seed"),
    ],
)
def test_bad_parameters_are_refused_before_the_encoder_is_opened(params, message):
    with pytest.raises(InputError, match=message):
        MMTag("no/such-encoder").set_params(**params).fit([["a"]], [["A"]])


def test_misuse_is_named(tagger, tmp_path):
    for call, message in [
        (lambda: tagger.predict([["a"]], rules="rules.toml"), "train a Labeler"),
        (lambda: tagger.predict([["a"]], search="viterbi"), "not 'viterbi'"),
        (lambda: tagger.predict(["one string"]), "list of strings"),
        (lambda: tagger.predict([["a"]], groups=[1, 2]), "groups"),
        (lambda: MMTag(None).fit([[]], [[]]), "nothing to train on"),
        (lambda: MMTag(None, scheme="bioes").fit(*names_task(9, seed=0)), "allows only 0"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    for call in (lambda: MMTag().predict([["a"]]), lambda: MMTag().save(tmp_path / "model")):
        with pytest.raises(ModelError, match="not fitted"):
            call()
    assert not (tmp_path / "model").exists()


def test_without_torch_the_search_works_and_training_says_what_to_install():
    script = """
import sys
sys.modules["torch"] = None
from gugo_engine import GuidedSearch, MMTag
print(GuidedSearch(2).play(lambda leaves: ([[0, 1]], [0.5]), [2])[0].labels)
MMTag(None).fit([["a"]], [["A"]])
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "[1 1]\n"
    assert 'even with no encoder: run pip install "gugo_engine[neural]"' in run.stderr
