"""Models that the caller loaded, the options of loading, and a tagger on disk."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from gugo_engine import InputError, ModelError, PretrainedTagger, Rules
from table_tagger import IOB2
from tiny_models import spelling_model, tiny_config, tiny_tokenizer

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

LETTERS = {"x": 1, "y": 2, "z": 3}
WORDS = [["a", "x", "y", "z"], ["z"], ["a"] * 9]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return spelling_model(tmp_path_factory.mktemp("model"), IOB2, LETTERS)


@pytest.fixture
def loaded(folder):
    model = transformers.AutoModelForTokenClassification.from_pretrained(folder)
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def marginals(tagger):
    return np.concatenate(tagger.predict_proba(WORDS))


def test_a_loaded_model_gives_the_same_and_is_left_as_it_was(folder, loaded):
    model, tokenizer = loaded
    model.train().bert.embeddings.eval()
    expected = marginals(PretrainedTagger(folder))
    given = PretrainedTagger(model, tokenizer)
    for tagger in given, PretrainedTagger(model), pickle.loads(pickle.dumps(given)):
        assert marginals(tagger) == pytest.approx(expected)
    assert (model.dropout.training, model.bert.embeddings.training) == (True, False)
    assert all(weights.requires_grad for weights in model.parameters())


def test_results_convert_to_the_pipelines_dicts(loaded):
    model, tokenizer = loaded
    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=tokenizer, aggregation_strategy="first"
    )
    text = "a xb  yc, a z"
    [tagged] = PretrainedTagger(pipeline).tag([text], confidence=True)
    expected = [each | {"word": text[each["start"] : each["end"]]} for each in pipeline(text)]
    assert len(expected) == 2
    assert tagged.to_pipeline() == [
        each | {"score": pytest.approx(each["score"], abs=0.05)} for each in expected
    ]


def test_batch_size_and_dtype_reach_the_model(folder, loaded):
    seen = []
    loaded[0].register_forward_hook(lambda _, __, out: seen.append(out.logits))
    tagger = PretrainedTagger(*loaded, batch_size=2, dtype="bfloat16")
    named = PretrainedTagger(folder, dtype=torch.bfloat16)
    seen.clear()
    assert marginals(tagger) == pytest.approx(marginals(named))
    assert [(len(rows), rows.dtype) for rows in seen] == [(2, torch.bfloat16), (1, torch.bfloat16)]


def test_a_revision_is_asked_of_the_hub_for_the_model_and_its_tokenizer(folder, monkeypatch):
    asked = []
    for auto in transformers.AutoModelForTokenClassification, transformers.AutoTokenizer:

        def from_folder(name, revision, real=auto.from_pretrained, **options):
            asked.append((name, revision))
            return real(folder, **options)

        monkeypatch.setattr(auto, "from_pretrained", from_folder)
    PretrainedTagger("owner/model", revision="v2")
    assert asked == [("owner/model", "v2")] * 2


def test_what_cannot_be_a_tagger_is_named(folder, loaded):
    for arguments, options, message in [
        ((3,), {}, "of type int"),
        ((loaded[0], "bert"), {}, "tokenizer is of type str"),
        ((transformers.BertForTokenClassification(tiny_config()),), {}, "give its tokenizer"),
        (loaded, {"revision": "main"}, "already loaded"),
        ((folder,), {"revision": "main"}, "has no revisions"),
        ((folder,), {"dtype": "int8"}, "not one of float32"),
        ((folder,), {"batch_size": 0}, "batch_size must be 1 or more"),
        ((folder,), {"scheme": "ioe2"}, "no label such as 'B-PER'"),
    ]:
        with pytest.raises(InputError, match=message):
            PretrainedTagger(*arguments, **options)
    for kind in "BertModel", "BertForSequenceClassification", "BertForMaskedLM":
        with pytest.raises(ModelError, match="not trained to label words"):
            PretrainedTagger(getattr(transformers, kind)(tiny_config()), loaded[1])


def test_a_tuned_tagger_opens_with_its_tuning_and_learned_rules(folder, tmp_path):
    rules = Rules.parse("[[text]]\nwords = ['b']\nlabel = 'PER'\nweight = 'learn'")
    text, gold = [["z", "a", "b"], ["a", "z"]] * 20, [["B-PER", "O", "B-PER"], ["O", "B-PER"]] * 20
    tagger = PretrainedTagger(folder, window=30)
    assert tagger.tune(text, gold, rules=rules) is tagger
    tagger.save(tmp_path)
    for opened in PretrainedTagger.load(tmp_path), pickle.loads(pickle.dumps(tagger)):
        assert (opened.predict(text[:2]), opened._model.window) == (gold[:2], 30)
        assert marginals(opened) == pytest.approx(marginals(tagger))


def test_a_tagger_saved_in_format_2_gives_its_old_answers(folder):
    saved = Path(__file__).parent / "saved"  # Never save these again: add new ones.
    expected = json.loads((saved / "v2-tuned.json").read_text(encoding="utf-8"))
    tagger = PretrainedTagger.load(saved / "v2-tuned", encoder=folder)
    found = tagger.tag(expected["fragments"], confidence=True)
    assert [tagged.labels for tagged in found] == expected["labels"]
    for tagged, confidences in zip(found, expected["confidences"], strict=True):
        assert tagged.confidences == pytest.approx(confidences, abs=1e-4)


def test_a_saved_tagger_follows_its_model_and_refuses_another(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "model")
    PretrainedTagger(tmp_path / "model", labels=["O", "B-A", "I-A", "B-C", "I-C"]).save(
        tmp_path / "t"
    )
    spelling_model(tmp_path / "model", IOB2, {"m": 1})
    with pytest.raises(ModelError, match=r"is not the model that .* --encoder"):
        PretrainedTagger.load(tmp_path / "t")
    assert PretrainedTagger.load(tmp_path / "t", encoder=folder).predict([["x"]]) == [["B-A"]]


def test_a_loaded_model_is_saved_only_under_a_name_that_holds_it(loaded, tmp_path):
    model, _ = loaded
    model.classifier.bias.data[1] += 9
    tagger = PretrainedTagger(model, tiny_tokenizer(tmp_path / "model"))
    with pytest.raises(ModelError, match="save_pretrained"):
        tagger.save(tmp_path / "tagger")
    model.save_pretrained(tmp_path / "model")
    tagger.name = tmp_path / "model"
    tagger.save(tmp_path / "tagger")
    assert PretrainedTagger.load(tmp_path / "tagger").predict([["a"]]) == [["B-PER"]]
