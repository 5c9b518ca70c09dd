"""Each model gives on CUDA what it gives on the CPU, and what is trained there opens here."""

import numpy as np
import pytest

from gugo_engine import Labeler, MMTag, PretrainedTagger
from made_up import entities
from table_tagger import IOB2
from tiny_models import tiny_config, tiny_encoder, tiny_tokenizer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")]

DEVICE = "cuda"
TEXT, GOLD = entities(20, seed=1)
ROUNDING = 1e-2  # cuDNN's LSTM multiplies in TF32, with ten bits of mantissa.


def assert_same_marginals(there, here):
    found, expected = (np.concatenate(each.predict_proba(TEXT)) for each in (there, here))
    np.testing.assert_allclose(found, expected, atol=ROUNDING)


def test_labeler(tmp_path):
    there = Labeler(tiny_encoder(tmp_path / "encoder"), device=DEVICE).fit(*entities(80))
    assert there._scorer.priors.encoder.device.type == DEVICE
    assert there.score(TEXT, GOLD) > 0.9
    there.save(tmp_path / "model")
    here = Labeler.load(tmp_path / "model", "cpu")
    assert there.predict(TEXT) == here.predict(TEXT)
    assert_same_marginals(Labeler.load(tmp_path / "model", DEVICE), here)


@pytest.mark.parametrize("dtype", [None, "float16", "bfloat16"])
def test_pretrained_tagger(dtype, tmp_path):
    tokenizer = tiny_tokenizer(tmp_path)
    torch.manual_seed(0)
    model = transformers.BertForTokenClassification(tiny_config(id2label=dict(enumerate(IOB2))))
    model.save_pretrained(tmp_path)
    settings = {"scheme": "iob2", "window": 9}
    here = PretrainedTagger(tmp_path, device="cpu", **settings)
    assert_same_marginals(PretrainedTagger(tmp_path, device=DEVICE, dtype=dtype, **settings), here)
    assert_same_marginals(PretrainedTagger(model.to(DEVICE), tokenizer, **settings), here)


@pytest.mark.parametrize("encoded", [False, True])
def test_mm_tag(encoded, tmp_path):
    encoder = tiny_encoder(tmp_path / "encoder") if encoded else None
    there = MMTag(encoder, device=DEVICE, hidden=16, simulations=8, rounds=1).fit(*entities(80))
    assert there._model.network.device.type == DEVICE
    assert there.score(TEXT, GOLD) > 0.9
    there.save(tmp_path / "model")
    here = MMTag.load(tmp_path / "model", "cpu")
    assert there.predict(TEXT) == here.predict(TEXT)
    found, expected = (
        np.concatenate([g.values for g in each.play(TEXT)]) for each in (there, here)
    )
    np.testing.assert_allclose(found, expected, atol=ROUNDING)
