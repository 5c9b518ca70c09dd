"""What users of torch, transformers, datasets, scikit-learn, CRFsuite and spaCy expect."""

import copy
import logging
import math
import pickle
import random
from unittest import mock

import numpy as np
import pytest

from gugo_engine import FunctionTagger, Labeler, MMTag, ModelError, PretrainedTagger
from gugo_engine.text.spans import spans
from made_up import entities
from table_tagger import IOB2
from tiny_models import spelling_model

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

from gugo_engine.nn import CRF  # noqa: E402


class BertWithCRF(transformers.BertForTokenClassification):
    def __init__(self, config):
        super().__init__(config)
        self.crf = CRF(config.num_labels, batch_first=True)
        self.post_init()


@pytest.fixture
def unwritten_memory_is_nan():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_from_pretrained_starts_a_new_crf_and_keeps_a_trained_one(
    tmp_path, dtype, unwritten_memory_is_nan
):
    model = BertWithCRF.from_pretrained(spelling_model(tmp_path, IOB2)).to(dtype)
    for table in model.crf.parameters():
        assert type(table) is torch.nn.Parameter and table.requires_grad
        assert 0 < table.abs().max() <= 0.101
        table.data += 3
    model.save_pretrained(tmp_path)
    again = BertWithCRF.from_pretrained(tmp_path).to(dtype)
    torch.testing.assert_close(again.crf.state_dict(), model.crf.state_dict())


@pytest.mark.parametrize(
    ("value", "widened"),
    [(math.inf, False), (math.nan, False), (-math.inf, False), (math.inf, True), (math.nan, True)],
)
def test_an_overflow_makes_grad_scaler_skip_the_step(value, widened):
    crf, scores = CRF(3, batch_first=True), torch.nn.Parameter(torch.zeros(2, 4, 3))
    tags, scaler = torch.zeros(2, 4, dtype=torch.long), torch.amp.GradScaler("cpu", init_scale=8)
    optimizer = torch.optim.SGD([scores, *crf.parameters()], 0.1)
    spike = torch.zeros(2, 4, 3)
    spike[1, 2, 0] = value
    for added, steps in (spike, False), (0, True):
        half = (scores + added).half()
        losses = -crf(half.float() if widened else half, tags, reduction="none")
        assert losses.isfinite().tolist() == [True, steps]
        assert len(crf.decode(half)) == 2
        optimizer.zero_grad()
        scaler.scale(losses.mean()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert bool(scores.any()) == steps and scaler.get_scale() == 4
    with torch.no_grad():
        assert not crf((scores + spike).half(), tags).isfinite()


def test_an_overflow_in_padding_does_no_harm():
    emissions = torch.tensor([[[0.0, 1.0], [math.inf, 0.0]]]).half()
    assert CRF(2, batch_first=True)(emissions, torch.tensor([[0, 0]]), torch.tensor([[1, 0]])) < 0


def global_state():
    from huggingface_hub.utils import are_progress_bars_disabled

    return {
        "seeds": (random.getstate(), np.random.get_state()[1].tolist(), torch.initial_seed()),
        "torch": (torch.get_rng_state().tolist(), torch.get_num_threads(), torch.is_grad_enabled()),
        "bars": (transformers.logging.is_progress_bar_enabled(), are_progress_bars_disabled()),
        "logs": [logging.getLogger(name).level for name in (None, "transformers")],
    }


@pytest.mark.slow
@pytest.mark.slow
def test_a_call_changes_no_global_state(tmp_path, capfd):
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars

    # As an encoder, a model that labels tokens lacks a pooler, which transformers would draw.
    folder, (text, gold) = spelling_model(tmp_path, IOB2), entities(8)
    capfd.readouterr()
    disable_progress_bars()
    try:
        before = global_state()
        with mock.patch("torch.cuda.manual_seed_all") as seeding_gpus:
            PretrainedTagger(folder).predict(text)
            Labeler(folder, seed=5).fit(text, gold).predict(text)
            MMTag(None, seed=5, hidden=2, simulations=2, rounds=0).fit(text, gold).predict(text)
        assert global_state() == before and not seeding_gpus.called
    finally:
        enable_progress_bars()
    assert capfd.readouterr() == ("", "")


def test_each_copy_of_a_network_flattens_its_lstms():
    from gugo_engine.neural.network import Network, Settings

    network, flattened = Network(2, 2, Settings(hidden=2, mlp=2)), []
    with mock.patch("torch.nn.LSTM.flatten_parameters", lambda self: flattened.append(self)):
        copies = copy.deepcopy(network), pickle.loads(pickle.dumps(network))
    assert {lstm for each in copies for lstm in (each.rightward, each.leftward)} <= set(flattened)


def test_a_local_cluster_puts_one_model_on_a_gpu(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    from gugo_engine.jobs.cluster import _local_workers
    from gugo_engine.jobs.models import ModelSpec

    Labeler(encoder=None).fit(*entities(8)).save(tmp_path / "plain")
    network = str(spelling_model(tmp_path / "network", IOB2))
    monkeypatch.setattr("dask.system.CPU_COUNT", 16)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert _local_workers(ModelSpec(network)) == 1
    assert _local_workers(ModelSpec(network, "cpu")) == 16
    assert _local_workers(ModelSpec(str(tmp_path / "plain"))) == 16


def test_spacy_scores_the_entities_as_it_does_its_own(tmp_path):
    spacy = pytest.importorskip("spacy")
    Labeler(encoder=None).fit(*entities(60)).save(tmp_path)
    nlp = spacy.blank("en")
    nlp.add_pipe("gugo", config={"model": str(tmp_path)})
    doc = nlp.make_doc("Ada left Oslo today")
    example = spacy.training.Example.from_dict(doc, {"entities": [(0, 3, "PER")]})
    scores = nlp.evaluate([example])
    assert [scores[f"ents_{key}"] for key in "prf"] == pytest.approx([1 / 2, 1, 2 / 3])
    assert scores["ents_per_type"]["PER"] == {"p": 1, "r": 1, "f": 1}


def with_more_weights(folder, **weights):
    from safetensors.torch import load_file, save_file

    path = f"{folder}/model.safetensors"
    save_file(load_file(path) | weights, path, metadata={"format": "pt"})
    return folder


def test_a_checkpoints_crf_is_used(tmp_path):
    torchcrf = pytest.importorskip("torchcrf")
    folder = spelling_model(tmp_path / "model", IOB2, {"a": 1, "b": 2, "c": 3})
    words = [list("abxcba"), list("xxc"), ["b"]]
    plain, theirs = PretrainedTagger(folder), torchcrf.CRF(len(IOB2), batch_first=True)
    for table in theirs.parameters():
        table.data.normal_(0, 6, generator=torch.Generator().manual_seed(len(table.shape)))
    with_more_weights(folder, **{f"crf.{k}": v for k, v in theirs.state_dict().items()})
    paths = [theirs.decode(torch.tensor(b.priors).log()[None])[0] for b in plain.boards(words)]
    wanted, tagger = [[IOB2[label] for label in path] for path in paths], PretrainedTagger(folder)
    tagger.save(tmp_path / "saved")
    loaded = PretrainedTagger(BertWithCRF.from_pretrained(folder).eval())
    saved, pickled = PretrainedTagger.load(tmp_path / "saved"), pickle.loads(pickle.dumps(tagger))
    for each in tagger, loaded, saved, pickled:
        assert each.predict(words) == wanted != plain.predict(words)
    assert "the model's CRF on" in repr(tagger.explain(words)[0].squares)


@pytest.mark.parametrize("name", ["lstm.weight_ih_l0", "crf.transitions", "intent_head.weight"])
def test_a_head_that_would_be_dropped_is_refused(tmp_path, name):
    folder = with_more_weights(spelling_model(tmp_path, IOB2), **{name: torch.ones(5, 5)})
    with pytest.raises(ModelError, match=name):
        PretrainedTagger(folder)


def test_an_unused_pooler_is_no_head(tmp_path):
    pooler = {"bert.pooler.dense.bias": torch.ones(32)}
    assert PretrainedTagger(with_more_weights(spelling_model(tmp_path, IOB2), **pooler)).classes_


@pytest.mark.parametrize(
    ("names", "scheme"), [(["O", "B-DRUG", "I-DRUG"], "iob2"), (["O", "E-DRUG", "I-DRUG"], "ioe2")]
)
def test_a_model_in_the_sister_scheme_keeps_its_entities(tmp_path, names, scheme):
    tagger = PretrainedTagger(spelling_model(tmp_path / "model", names, {"z": 2}))
    tagger.save(tmp_path / "saved")
    for each in tagger, PretrainedTagger.load(tmp_path / "saved"):
        (tagged,) = each.tag(["zinc or take zinc zeolite and zinc"], confidence=True)
        assert tagged.fields == {"DRUG": ["zinc", "zinc zeolite", "zinc"]}
        assert spans(tagged.labels, scheme, strict=True) == spans(tagged.labels)
        assert min(tagged.field_confidences["DRUG"]) > 0.9


def test_a_guessed_scheme_mends_a_slip_and_a_given_one_is_enforced():
    rows = {"take": [0.997, 0.001, 0.002], "insulin": [0.002, 0.001, 0.997], "NPH": [0.6, 0.3, 0.1]}

    def fields(text, names=("O", "B-DRUG", "I-DRUG"), **options):
        tagger = FunctionTagger(lambda words: [rows[word] for word in words], names, **options)
        return tagger.tag([text])[0].fields

    assert fields("take insulin") == {"DRUG": ["insulin"]}
    assert fields("NPH insulin") == {"DRUG": ["NPH insulin"]}
    assert fields("take insulin", scheme="iob2") == {}
    rows = {word: [*row, 0] for word, row in rows.items()}  # A type with no B- suggests IOB1.
    assert fields("take insulin", ("O", "I-DRUG", "B-DRUG", "I-DOSE")) == {"DRUG": ["insulin"]}


@pytest.mark.slow
def test_datasets_cache_tells_a_retrained_folder_from_the_old(tmp_path):
    datasets = pytest.importorskip("datasets")
    datasets.Dataset.from_dict({"words": [["zed"]]}).save_to_disk(tmp_path / "data")
    pickles = []
    for label in 1, 1, 3:
        tagger = PretrainedTagger(spelling_model(tmp_path / "model", IOB2, {"z": label}))
        mapped = datasets.load_from_disk(tmp_path / "data").map(
            lambda rows, tagger: {"labels": tagger.predict(rows["words"])},
            batched=True,
            fn_kwargs={"tagger": tagger},
        )
        assert mapped[0]["labels"] == [IOB2[label]]
        pickles.append(mapped._fingerprint)
    assert pickles[0] == pickles[1] != pickles[2]


def test_a_pickle_refuses_a_folder_that_was_retrained_since(tmp_path):
    pickled = pickle.dumps(PretrainedTagger(spelling_model(tmp_path, IOB2, {"z": 1})))
    assert pickle.loads(pickled).predict([["zed"]]) == [["B-PER"]]
    spelling_model(tmp_path, IOB2, {"z": 3})
    with pytest.raises(ModelError, match="has changed since"):
        pickle.loads(pickled).predict([["zed"]])
