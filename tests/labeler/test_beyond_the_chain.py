"""Long-range clues and tuning, as a labeler learns, explains and saves them."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from gugo_engine import Engine, InputError, Labeler, score
from gugo_engine.jobs.models import learned_clues
from gugo_engine.learn import training
from made_up import echoes, entities, stories, trips

TEST = trips(40, seed=1)


@pytest.fixture(scope="module")
def labeler():
    return Labeler(encoder=None).fit(*trips(120))


@pytest.fixture(scope="module")
def chain():
    return Labeler(encoder=None, long_range=False).fit(*trips(120))


def test_long_range_clues_learn_what_the_chain_cannot(labeler, chain):
    assert labeler.score(*TEST) == 1 and chain.score(*TEST) < 0.97
    assert labeler.predict(TEST[0], search="viterbi") == chain.predict(TEST[0])
    assert any(not clue.offsets and "FROM" in clue.text for clue in labeler.mined_clues(20))


@pytest.mark.parametrize("weights", ["fitted", "observed"])
def test_without_them_a_model_is_a_chain(weights):
    labeler = Labeler(encoder=None, weights=weights, long_range=False).fit(*echoes(150))
    (board,) = labeler.sequence_boards(echoes(1)[0])
    assert board.clues.chain().items == board.clues.items


def test_a_large_corpus_holds_out_only_some_of_two_folds(monkeypatch):
    def hear(evidence, *arguments):
        heard.extend(example.fragments for example in evidence.examples)
        return (), evidence

    heard = []
    monkeypatch.setattr(training, "_MOST_HELD_SQUARES", 100)
    monkeypatch.setattr(training, "learn_stages", hear)
    assert Labeler(encoder=None).fit(*entities(200)).score(*entities(20, seed=1)) == 1
    assert 80 < sum(map(len, heard)) <= 100


def test_the_reasons_include_them(labeler):
    sequence, labels = ["Oslo", "so", "Lima", "Lima"], [1, 2, 1, 0]
    (board,) = labeler.sequence_boards([sequence])
    total = sum(reason.weight for reason in labeler._scorer.reasons(sequence, labels))
    total += sum(weight for stage in labeler._fitted for *_, weight in stage.fired(labels))
    assert total == pytest.approx(score(board.scores, board.clues, labels, logits=True), abs=1e-4)
    assert total != pytest.approx(score(board.scores, board.clues.chain(), labels, logits=True))


def test_the_boards_that_users_get_are_what_is_labeled(labeler):
    sequences = [*TEST[0][:5], [], ["Lima"] * 3]
    assert labeler.predict(sequences) == labeler.decode(labeler.boards(sequences))
    boards = labeler.sequence_boards(sequences)
    for found, board in zip(labeler.predict_proba(sequences), boards, strict=True):
        expected = Engine().marginals(board.scores, board.clues, logits=True).probabilities
        np.testing.assert_allclose(found, expected, atol=1e-9)
    with pytest.raises(InputError, match="groups"):
        labeler.predict(sequences, [0])


def test_so_are_those_of_documents_under_learned_links():
    labeler = Labeler(encoder=None).fit(*stories(60))
    fragments, labels, groups = stories(10, seed=1)
    assert labeler.needs_documents()
    boards = labeler.boards(fragments, groups)
    assert labeler.predict(fragments, groups) == labeler.decode(boards) == labels
    assert labeler.decode(boards, "viterbi") != labels
    expected = Engine().marginals(boards[0].scores, boards[0].clues, logits=True).probabilities
    found = labeler.predict_proba(fragments, groups)[: len(boards[0].document.indices)]
    np.testing.assert_allclose(np.concatenate(found), expected, atol=1e-6)


def test_learned_and_tuned_clues_are_saved(labeler, chain, tmp_path):
    tuned = pickle.loads(pickle.dumps(chain)).tune(*trips(120, seed=2))
    assert tuned.score(*TEST) > chain.score(*TEST)
    tuned._feature_columns = (1, "pos")
    for model in (labeler, tuned):
        model.save(tmp_path)
        for again in (Labeler.load(tmp_path), pickle.loads(pickle.dumps(model))):
            assert again.mined_clues() == model.mined_clues()
            assert again._feature_columns == model._feature_columns
            assert np.array_equal(*(m.predict_proba(TEST[0][:1])[0] for m in (again, model)))
        assert learned_clues(tmp_path, 9)[1] == model.mined_clues(9)
    assert tuned.fit(*entities(9)).tuning_report_ is None and tuned.score(*entities(9)) == 1


def test_dev_may_name_its_documents():
    dev = (*entities(10, seed=1), [0] * 5 + [1] * 5)
    assert Labeler(encoder=None).fit(*entities(40), dev=dev).score(*dev) == 1
    with pytest.raises(InputError, match="dev: groups"):
        Labeler(encoder=None).fit(*entities(40), dev=(*dev[:2], [0]))


def test_loading_and_labeling_import_neither_scipy_nor_torch(labeler, tmp_path):
    labeler.save(tmp_path)
    program = (
        f"import sys, gugo_engine; model = gugo_engine.Labeler.load({str(tmp_path)!r}); "
        "model.tag(['so Oslo'], confidence=True); print({'scipy', 'torch'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr
