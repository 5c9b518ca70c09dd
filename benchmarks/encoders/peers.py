"""The peers. A `train_` function saves a model in a folder, and its `load_` function opens it."""

import random
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pycrfsuite
import spacy
import torch
from spacy.tokens import Doc
from spacy.training import Example
from transformers import (
    AutoTokenizer,
    BertForTokenClassification,
    get_linear_schedule_with_warmup,
    set_seed,
)

from ..paper.data import MINILM
from .data import Part, Rows

Predict = Callable[[Part], Rows]

_SPACY_EPOCHS = 25
_SPACY_PATIENCE = 5  # Epochs without a better F1 on dev.
_TRANSFORMER_EPOCHS = 8
_BATCH = 16  # Sentences in a step of training.


def train_crfsuite(train: Part, dev: Part, folder: Path, penalties: tuple[float, float]) -> None:
    """Its features are made in Python, as its users make theirs. `penalties` are c1 and c2."""
    options = {"max_iterations": 100, "feature.possible_transitions": True}
    options["c1"], options["c2"] = penalties
    trainer = pycrfsuite.Trainer("lbfgs", options, verbose=False)
    for words, labels in zip(train.words, train.labels, strict=True):
        trainer.append(_features(words), labels)
    trainer.train(str(folder / "model"))


def load_crfsuite(folder: Path) -> Predict:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "model"))
    return lambda part: [tagger.tag(_features(words)) for words in part.words]


def _features(words: list[str]) -> list[list[str]]:
    lower = ["<", "<", *map(str.lower, words), ">", ">"]
    shapes = ["<", *map(_shape, words), ">"]
    return [
        [
            "bias",
            *(f"word{k}={lower[i + 2 + k]}" for k in range(-2, 3)),
            *(f"shape{k}={shapes[i + 1 + k]}" for k in range(-1, 2)),
            *(f"prefix={lower[i + 2][:k]}" for k in (1, 2, 3, 4)),
            *(f"suffix={lower[i + 2][-k:]}" for k in (1, 2, 3, 4)),
            *(f"suffix{k}{n}={lower[i + 2 + k][-n:]}" for k in (-1, 1) for n in (1, 3)),
            *(f"pair{k}={lower[i + 1 + k]} {lower[i + 2 + k]}" for k in (0, 1)),
            f"shapes={' '.join(shapes[i : i + 3])}",
            f"start={min(i, 8)}",
            f"end={min(len(words) - i, 9)}",
        ]
        for i in range(len(words))
    ]


def _shape(word: str) -> str:
    kinds = [
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    ]
    return "".join(kind for i, kind in enumerate(kinds) if not i or kind != kinds[i - 1])[:8]


def train_spacy(train: Part, dev: Part, folder: Path, dropout: float) -> None:
    """spaCy's default `ner`, with no pretrained vectors, at its best epoch on dev."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("ner")
    examples = [
        Example(Doc(nlp.vocab, words), Doc(nlp.vocab, words, ents=labels))
        for words, labels in zip(train.words, train.labels, strict=True)
    ]
    optimizer, history = nlp.initialize(lambda: examples), []
    for epoch in range(_SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, _BATCH):
            nlp.update(batch, drop=dropout, sgd=optimizer)
        history.append(dev.f1(_spacy_labels(nlp, dev)))
        if history[-1] == max(history):
            nlp.to_disk(folder)
        elif epoch - history.index(max(history)) >= _SPACY_PATIENCE:
            break


def load_spacy(folder: Path) -> Predict:
    return partial(_spacy_labels, spacy.load(folder))


def _spacy_labels(nlp: Any, part: Part) -> Rows:
    docs = nlp.pipe((Doc(nlp.vocab, words) for words in part.words), batch_size=256)
    return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type_ else "O" for t in doc] for doc in docs]


def train_transformer(train: Part, dev: Part, folder: Path, rate: float) -> None:
    """All of MiniLM under transformers' token classifier, at its best epoch on dev."""
    set_seed(0)
    names = sorted(set(chain.from_iterable(train.labels)))
    tokenizer = AutoTokenizer.from_pretrained(MINILM)
    model = BertForTokenClassification.from_pretrained(MINILM, id2label=dict(enumerate(names)))
    tokenizer.save_pretrained(folder)
    steps = _TRANSFORMER_EPOCHS * -(-len(train.words) // _BATCH)
    optimizer = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    torch.set_float32_matmul_precision("medium")  # bfloat16 products, where the processor has them.
    best = -1.0
    for _ in range(_TRANSFORMER_EPOCHS):
        model.train()
        batches = _batches(train.words, _BATCH, jitter=8)
        for batch in random.sample(batches, len(batches)):
            gold = torch.tensor([names.index(label) for i in batch for label in train.labels[i]])
            logits = _logits(model, tokenizer, [train.words[i] for i in batch])
            torch.nn.functional.cross_entropy(logits, gold).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if (f1 := dev.f1(_transformer_labels(model, tokenizer, dev))) > best:
            best = f1
            model.save_pretrained(folder)
    torch.set_float32_matmul_precision("highest")


def load_transformer(folder: Path) -> Predict:
    model = BertForTokenClassification.from_pretrained(folder)
    return partial(_transformer_labels, model, AutoTokenizer.from_pretrained(folder))


def _transformer_labels(model: Any, tokenizer: Any, part: Part) -> Rows:
    model.eval()
    found = {}
    with torch.no_grad():
        for batch in _batches(part.words, 64, jitter=0):
            logits = _logits(model, tokenizer, [part.words[i] for i in batch])
            best = map(model.config.id2label.get, logits.argmax(1).tolist())
            found |= {i: [next(best) for _ in part.words[i]] for i in batch}
    return [found[i] for i in range(len(found))]


def _logits(model: Any, tokenizer: Any, rows: Rows) -> Any:
    """Those of each word's first subword, through all the rows."""
    batch = tokenizer(rows, is_split_into_words=True, padding=True, return_tensors="pt")
    firsts = [
        (r, (batch.word_to_tokens(r, w) or [0])[0])
        for r, row in enumerate(rows)
        for w in range(len(row))
    ]
    return model(**batch).logits[tuple(zip(*firsts, strict=True))]


def _batches(rows: Rows, size: int, jitter: float) -> list[list[int]]:
    """Rows of like length go together, which saves padding."""
    order = sorted(range(len(rows)), key=lambda i: len(rows[i]) + jitter * random.random())
    return [order[first : first + size] for first in range(0, len(order), size)]
