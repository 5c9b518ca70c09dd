"""What a model really reads, under each kind of tokenizer, and what is refused at loading."""

import json
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from gugo_engine import MMTag, ModelError, PretrainedTagger
from gugo_engine.files.storage import load_model, save_model
from gugo_engine.neural import hub
from gugo_engine.neural.encoder import Encoder
from gugo_engine.neural.windows import WindowedModel
from tiny_models import tiny_config, tiny_encoder, tiny_tokenizer

WORDS = ["Ada", "Lovelace's", "cat", "lived", "in", "London", "in", "1843", ",", "café"]
TEXT = " ".join(WORDS)


def trained(model, trainer, cutter, decoder):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer, tokenizer.decoder = cutter, decoder
    tokenizer.train_from_iterator([TEXT, "a cat of the house in the town"] * 3, trainer)
    return tokenizer


def byte_pairs():
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=280, initial_alphabet=alphabet, show_progress=False)
    cutter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return trained(models.BPE(), trainer, cutter, decoders.ByteLevel())


def from_merges(name):
    def make(folder):
        byte_pairs().model.save(str(folder))
        (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name}))
        return transformers.AutoTokenizer.from_pretrained(folder)

    return make


def sentence_piece(folder):
    trainer = trainers.UnigramTrainer(vocab_size=40, show_progress=False)
    tokenizer = trained(models.Unigram(), trainer, pre_tokenizers.Metaspace(), decoders.Metaspace())
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer)


TOKENIZERS = {
    "wordpiece": tiny_tokenizer,
    "sentencepiece": sentence_piece,
    "modernbert": lambda _: transformers.PreTrainedTokenizerFast(tokenizer_object=byte_pairs()),
    "roberta": from_merges("RobertaTokenizer"),
    "qwen2": from_merges("Qwen2Tokenizer"),
    "bytes": lambda _: transformers.ByT5Tokenizer(),
    "characters": lambda _: transformers.CanineTokenizer(),
}


class Echo(torch.nn.Module):
    """Each token's row is its id."""

    config, base_model, device = SimpleNamespace(), None, torch.device("cpu")

    def forward(self, input_ids, attention_mask):
        self.read = input_ids[0][attention_mask[0].bool()].tolist()
        return {"ids": input_ids[..., None]}


def saved(folder, kind):
    tokenizer = TOKENIZERS[kind](folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


@pytest.mark.parametrize("kind", TOKENIZERS)
@pytest.mark.slow
def test_a_model_reads_the_words_with_one_space_between(kind, tmp_path):
    tokenizer, model = TOKENIZERS[kind](tmp_path), Echo()
    windowed = WindowedModel(tokenizer, model, "ids")
    lead = " " if kind == "roberta" else ""
    [(_, rows, bounds)] = windowed.word_rows([WORDS])
    assert model.read == tokenizer(lead + TEXT)["input_ids"]
    decode = partial(tokenizer.decode, clean_up_tokenization_spaces=False)
    owned = map(decode, np.split(rows[:, 0].astype(int), bounds[1:-1]))
    alone = (decode(tokenizer.encode(word, add_special_tokens=False)) for word in WORDS)
    if kind in ("modernbert", "roberta", "qwen2"):
        alone = [lead + WORDS[0], *(f" {word}" for word in WORDS[1:])]
    assert list(owned) == list(alone)
    list(windowed.text_rows([TEXT]))
    assert model.read == tokenizer(lead + TEXT)["input_ids"]


def encoder_for(folder, kind):
    config = tiny_config()
    config.vocab_size = len(saved(folder, kind))
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["modernbert", "qwen2"])
def test_a_model_saved_with_no_spacing_keeps_the_vectors_that_it_was_trained_on(kind, tmp_path):
    folder = encoder_for(tmp_path, kind)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    inputs = tokenizer(WORDS, is_split_into_words=True, return_tensors="pt")
    rows = transformers.AutoModel.from_pretrained(folder)(**inputs).last_hidden_state[0].detach()
    owners = np.array(inputs.word_ids())
    expected = [rows[owners == word].mean(0) for word in range(len(WORDS))]
    [found] = Encoder(folder, spacing="legacy").embed([WORDS])
    np.testing.assert_allclose(found, np.stack(expected), atol=1e-5)


def test_mm_tag_saves_its_spacing(tmp_path):
    tagger = MMTag(tiny_encoder(tmp_path / "encoder"), hidden=2, simulations=2, rounds=0)
    tagger.fit([["a", "b"]] * 2, [["A", "B"]] * 2).save(tmp_path / "model")
    kind, config, arrays = load_model(tmp_path / "model")
    assert config["spacing"] == MMTag.load(tmp_path / "model")._model.source.spacing == "single"
    save_model(tmp_path / "model", kind, config | {"spacing": "legacy"}, arrays)
    assert MMTag.load(tmp_path / "model")._model.source.spacing == "legacy"


@pytest.mark.parametrize("kind", ["T5EncoderModel", "T5ForConditionalGeneration"])
def test_t5_is_an_encoder_with_or_without_its_decoder(kind, tmp_path):
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    model = getattr(transformers, kind)(transformers.T5Config(vocab_size=384, **sizes)).eval()
    model.save_pretrained(tmp_path)
    inputs = saved(tmp_path, "bytes")("ab c", return_tensors="pt")
    rows = model.encoder(**inputs).last_hidden_state[0].detach().numpy()
    [found] = Encoder(tmp_path).embed([["ab", "c"]])
    np.testing.assert_allclose(found, [rows[:2].mean(axis=0), rows[3]], atol=1e-5)


@pytest.mark.slow
def test_a_model_of_characters_reads_a_word_of_one(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.CanineConfig(num_hidden_layers=1, **sizes)
    transformers.CanineModel(config).save_pretrained(tmp_path)
    saved(tmp_path, "characters")
    assert np.isfinite(Encoder(tmp_path).embed([["a"]])[0]).all()


@pytest.mark.parametrize(
    "renamed", [lambda key: f"model.{key}", lambda key: key.replace("query", "question")]
)
@pytest.mark.parametrize(
    ("kind", "opener"), [("BertModel", Encoder), ("BertForTokenClassification", PretrainedTagger)]
)
def test_weights_that_did_not_load_are_an_error(kind, opener, renamed, tmp_path):
    tiny_tokenizer(tmp_path)
    getattr(transformers, kind)(tiny_config()).save_pretrained(tmp_path)
    weights = safetensors.torch.load_file(tmp_path / "model.safetensors")
    weights = {renamed(key): value.clone() for key, value in weights.items()}
    safetensors.torch.save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(ModelError, match="did not load"):
        opener(tmp_path)


def test_a_pooler_that_is_never_read_may_be_missing(tmp_path):
    tiny_tokenizer(tmp_path)
    transformers.BertForMaskedLM(tiny_config()).save_pretrained(tmp_path)
    assert np.isfinite(Encoder(tmp_path).embed([WORDS])[0]).all()


def test_mps_is_chosen_only_where_what_will_run_there_works(monkeypatch):
    def lacking(*_):
        raise NotImplementedError("aten::_embedding_bag")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(hub, "can_train", lambda _, tried=hub.can_train: tried("cpu"))
    assert hub.choose_device(None).type == "mps"
    monkeypatch.setattr(torch.nn.functional, "embedding_bag", lacking)
    assert hub.choose_device(None).type == "cpu"
    assert hub.choose_device(None, trains=False).type == "mps"
