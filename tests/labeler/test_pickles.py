"""What released pickles name and lack, beyond what the fixture in learn/saved holds."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from gugo_engine import Labeler


@pytest.mark.parametrize(
    ("module", "name"),
    [("model", "Model"), ("network", "Network"), ("network", "Shape"), ("words", "Vocabulary")],
)
def test_the_classes_of_mm_tag_are_found(module, name):
    pytest.importorskip("torch")
    found = pickle.loads(f"cgugo_engine.neural.mm_tag_{module}\n{name}\n.".encode())
    assert (found.__module__, found.__name__) == (f"gugo_engine.mm_tag.{module}", name)


def test_an_encoder_gets_the_spacing_that_it_was_trained_with():
    pytest.importorskip("transformers")
    saved, text = Path(__file__).parents[1] / "learn" / "saved", [["Ada", "met", "Oslo"]]
    labeler = Labeler.load(saved / "v1-encoder", "cpu", encoder=saved / "encoder")
    expected, encoder = labeler.predict_proba(text), labeler._priors.encoder
    encoder._model._tokenizer = encoder._model._subwords._tokenizer
    del encoder.spacing, encoder.commit, encoder._model._subwords, encoder._model._batch_size
    again = pickle.loads(pickle.dumps(labeler))
    assert again._priors.encoder.spacing == "legacy"
    assert np.array_equal(again.predict_proba(text), expected)
