import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from gugo_engine.errors import InputError, ModelError
from gugo_engine.neural.encoder import Encoder
from gugo_engine.neural.network import Network, Settings
from gugo_engine.neural.windows import plan_windows
from tiny_models import tiny_encoder


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return Encoder(tiny_encoder(tmp_path_factory.mktemp("encoder")), "cpu")


def plainly(name, words):
    """Each token's row and word, from one call of the model."""
    inputs = transformers.AutoTokenizer.from_pretrained(name)(
        words, is_split_into_words=True, return_tensors="pt"
    )
    with torch.no_grad():
        rows = transformers.AutoModel.from_pretrained(name)(**inputs).last_hidden_state[0]
    return rows.numpy(), np.array([-1 if word is None else word for word in inputs.word_ids()])


@given(st.integers(0, 300), st.integers(1, 40))
def test_windows_keep_each_token_once_and_away_from_their_edges(length, size):
    windows = plan_windows(length, size)
    assert [i for w in windows for i in range(w.keep_start, w.keep_stop)] == list(range(length))
    for start, stop, keep_start, keep_stop in windows:
        assert 0 <= start <= keep_start <= keep_stop <= stop <= min(length, start + size)
        assert start == 0 or keep_start - start >= size // 8
        assert stop == length or stop - keep_stop >= size // 8


def test_a_word_is_the_mean_of_its_tokens_in_its_sentence(encoder):
    words = ["Salt", "re-use", "it"]
    rows, owners = plainly(encoder.name, words)
    found = encoder.embed([["padding"] * 8, words, []], "word")
    expected = [rows[owners == word].mean(axis=0) for word in range(3)]
    np.testing.assert_allclose(found[1], expected, atol=1e-5)
    assert found[2].shape == (0, encoder.dimension)


def test_a_text_is_encoded_alone(encoder):
    found = encoder.embed([["stir well", "then let it all rest"], ["stir well"]], "text")
    expected = plainly(encoder.name, ["stir", "well"])[0].mean(axis=0)
    np.testing.assert_allclose([found[0][0], found[1][0]], [expected] * 2, atol=1e-5)


def test_long_text_takes_each_row_from_its_own_window(encoder):
    words = np.random.default_rng(0).choice(list("abcdefgh"), 150).tolist()
    (found,) = encoder.embed([words])
    for start, stop, keep_start, keep_stop in plan_windows(150, 62):
        rows = plainly(encoder.name, words[start:stop])[0][1:-1]
        expected = rows[keep_start - start : keep_stop - start]
        np.testing.assert_allclose(found[keep_start:keep_stop], expected, atol=1e-5)


@pytest.mark.parametrize("unit", ["word", "text"])
def test_every_fragment_gets_a_row(encoder, unit):
    odd = ["", "\u200b", "\u00ad", "\ufeff", " ", "\ud800", "[SEP]", "a b " * 200, "end"]
    (found,) = encoder.embed([odd], unit)
    assert found.shape == (9, encoder.dimension) and found.dtype == np.float32
    assert np.isfinite(found).all()


@pytest.mark.hub
def test_a_real_encoder_loads_by_name_and_reads_600_words():
    encoder = Encoder("sentence-transformers/all-MiniLM-L6-v2")
    texts = ["The cat sleeps on the sofa.", "A kitten naps on the couch.", "Interest rates rose."]
    cat, kitten, rates = (v / np.linalg.norm(v) for v in encoder.embed([texts], "text")[0])
    assert cat @ kitten > cat @ rates + 0.3
    assert encoder.embed([["unquestionably", "\u200b"] * 300])[0].shape == (600, 384)


def test_what_is_not_an_encoder_gets_one_line(tmp_path):
    with pytest.raises(ModelError, match="Hugging Face model's name or a folder") as caught:
        Encoder(tmp_path)
    assert "\n" not in str(caught.value)
    tiny_encoder(tmp_path)
    with pytest.raises(InputError, match="device 'abacus'"):
        Encoder(tmp_path, "abacus")
    for path in [*tmp_path.glob("token*"), tmp_path / "vocab.txt"]:
        path.unlink()
    with pytest.raises(ModelError):
        Encoder(tmp_path)


def test_without_torch_flat_priors_work_and_an_encoder_names_the_extra(tmp_path):
    program = f"""
import sys
sys.modules["torch"] = None
from gugo_engine import Labeler
from gugo_engine.errors import MissingExtraError
data = [["a", "b"]] * 20, [["A", "B"]] * 20
Labeler(encoder=None).fit(*data).save({str(tmp_path)!r})
print(Labeler.load({str(tmp_path)!r}).predict([["a", "b"]]))
try:
    Labeler("google-bert/bert-base-uncased").fit(*data)
except MissingExtraError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    labels, message = done.stdout.splitlines()
    assert labels == "[['A', 'B']]" and 'pip install "gugo_engine[neural]"' in message


def test_the_network_is_torchs_bidirectional_lstm_whatever_the_padding():
    network = Network(6, 3, Settings(hidden=4)).eval()
    both = torch.nn.LSTM(6, 4, bidirectional=True)
    backward = {f"{name}_reverse": v for name, v in network.leftward.state_dict().items()}
    both.load_state_dict({**network.rightward.state_dict(), **backward})
    rng = np.random.default_rng(0)
    sequences = [rng.normal(size=(n, 6)).astype(np.float32) for n in (5, 1, 9)]
    for vectors, found in zip(sequences, network.logits(sequences), strict=True):
        expected = network.output(network.hidden(both(torch.tensor(vectors))[0]).relu())
        np.testing.assert_allclose(found, expected.detach(), atol=1e-5)
