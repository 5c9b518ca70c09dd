"""Word vectors in the chain, and training on recased text."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from gugo_engine import Labeler, ModelError
from gugo_engine.learn.pretrained_table import open_vectors
from gugo_engine.text.sequences import as_sequences
from made_up import entities

RNG = np.random.default_rng(0)
WORDS = ["".join(RNG.choice(list("bcdfghklmnp"), 6)) for _ in range(180)]
KINDS = {"B-FOOD": WORDS[:60], "B-TOOL": WORDS[60:120], "O": WORDS[120:]}
PIECES = ["[UNK]", "a", "##a", "##s", "-", *WORDS]


def write_table(folder):
    """The words of one kind have vectors that lie close, and nothing else in common."""
    tokenizer = Tokenizer(models.WordPiece({p: k for k, p in enumerate(PIECES)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.save(str(folder / "tokenizer.json"))
    table = np.random.default_rng(1).normal(0, 0.3, (len(PIECES), 12))
    table[5:, :3] += np.eye(3).repeat(60, axis=0) * 2
    save_file({"word_embeddings.weight": table.astype(np.float32)}, folder / "model.safetensors")
    return f"vectors:{folder}"


def lists(count, seen):
    """Of the first 40 words of each kind, or of the other 20."""
    rng = np.random.default_rng(count)
    labels = rng.choice(list(KINDS), (count, 4)).tolist()
    places = (0, 40) if seen else (40, 60)
    return [[KINDS[label][rng.integers(*places)] for label in row] for row in labels], labels


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table"))


@pytest.fixture(scope="module")
def labeler(encoder):
    return Labeler(encoder).fit(*lists(100, seen=True))


def test_vectors_label_words_that_training_never_saw(labeler):
    assert labeler.score(*lists(50, seen=False)) > 0.95
    assert Labeler(None).fit(*lists(100, seen=True)).score(*lists(50, seen=False)) < 0.6


def test_a_words_vector_is_the_mean_of_its_pieces(encoder):
    vectors, first, second = open_vectors(encoder.partition(":")[2]), *WORDS[:2]
    own, other, dash = vectors.embed([first, second, "-"])
    found = vectors.embed([first.upper(), f"{first}-{second}", f"{first} {second}", "?", ""])
    wanted = [own, (own + dash + other) / 3, (own + other) / 2, 0 * own, 0 * own]
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_the_quick_scores_are_the_plain_ones(labeler, encoder):
    odd = ["", "Ünï", "\ud800", "A-1", "x" * 300, "(McCain-08)", "東京", *WORDS[::9]]
    rng = np.random.default_rng(0)
    texts = [[odd[k] for k in rng.integers(len(odd), size=n)] for n in rng.integers(0, 12, 60)]
    words, labels = entities(40)
    features = [[{"text": w, "n": len(w), "k": {"a": w[:1]}, "t": True} for w in s] for s in words]
    for model, given in (labeler, texts), (Labeler(encoder).fit(features, labels), features):
        scorer, sequences = model._scorer, as_sequences(given)
        plain = scorer.clues.boards(sequences, None).scores
        for _ in range(2):  # The second time, each word's share is remembered.
            np.testing.assert_allclose(scorer.boards(sequences).scores, plain, atol=1e-4)


def test_clauses_get_vectors_too(encoder):
    def clauses(count, seen):
        words, labels = lists(count, seen)
        return [[f"a {w} a" for w in row] for row in words], [[x[-1] for x in r] for r in labels]

    model = Labeler(encoder).fit(*clauses(100, seen=True))
    assert model.unit_ == "text" and model.score(*clauses(50, seen=False)) > 0.9


def test_a_saved_model_needs_neither_its_table_nor_torch(tmp_path):
    (tmp_path / "table").mkdir()
    model, (words, _) = Labeler(write_table(tmp_path / "table")), lists(9, seen=False)
    model.fit(*lists(100, seen=True)).save(tmp_path / "model")
    shutil.rmtree(tmp_path / "table")
    assert pickle.loads(pickle.dumps(model)).predict(words) == model.predict(words)
    program = (
        f"import json, sys, gugo_engine as g; m = g.Labeler.load({str(tmp_path / 'model')!r});"
        f"print(json.dumps(m.predict({words})));"
        "assert not {'torch', 'tokenizers', 'huggingface_hub'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert json.loads(done.stdout) == model.predict(words)


def test_a_table_that_cannot_be_had_is_an_error_that_names_the_way_out(tmp_path):
    with pytest.raises(ModelError, match="encoder=None"):
        Labeler(f"vectors:{tmp_path}").fit(*entities(9))


@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_text_in_another_case_is_labeled_alike(case):
    words, labels = entities(50, seed=1)
    model = Labeler(None).fit(*entities(100))
    assert model.score([[*map(case, row)] for row in words], labels) > 0.95


@pytest.mark.hub
def test_the_default_knows_a_city_that_it_has_not_seen():
    cities = ["paris", "london", "berlin", "madrid", "rome", "tokyo", "vienna", "moscow"]
    others = ["bread", "music", "water", "chair", "paper", "sleep", "green", "window"]
    labels = [["O", "B-LOC"]] * 8 + [["O", "O"]] * 8
    model = Labeler().fit([["about", word] for word in cities + others] * 3, labels * 3)
    assert model.predict([["about", "lisbon"], ["about", "table"]]) == [labels[0], labels[-1]]
