"""A transformers token-classification model, read as one row of logits for each word."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import transformers

from ..clues import Clues
from ..clues.crf import CRF_TABLES, clues_from_crf
from ..errors import InputError, ModelError
from .hub import Source, as_dtype, choose_device
from .windows import Rows, WindowedModel


class TokenClassifier:
    """`labels` are the model's own names, in the order of its logits."""

    def __init__(
        self, source: Source, window: int, device: str | None, batch_size: int | None
    ) -> None:
        if source.model is None:
            model, self._crf_weights = _load(source, device)
        else:
            model, self._crf_weights = _given(source, device), {}
        self._network, self._tokenizer = model, source.load_tokenizer()
        names = model.config.id2label
        self.labels = [str(names.get(i, f"LABEL_{i}")) for i in range(model.config.num_labels)]
        self.commit = source.commit()
        self._model = WindowedModel(self._tokenizer, model, "logits", batch_size=batch_size)
        self._model.size = min(self._model.size, window)
        if source.model is not None and not self._labels_words():
            raise _no_head(type(model).__name__)

    def crf(self) -> Clues | None:
        """The transitions of the checkpoint's CRF, or those that a loaded model's has now."""
        if self._crf_weights:
            return clues_from_crf(self._crf_weights)
        layers = [layer for layer in self._network.modules() if hasattr(layer, CRF_TABLES[1])]
        if not layers:
            return None
        return clues_from_crf(self._network.state_dict()) + getattr(layers[0], "clues", None)

    def fingerprint(self) -> str:
        """Changes with any weight, and with the vocabulary or the labels."""
        vocabulary = sorted(self._tokenizer.get_vocab().items())
        digest = hashlib.sha256(json.dumps([vocabulary, self.labels]).encode())
        for weights in (*self._network.state_dict().values(), *self._crf_weights.values()):
            digest.update(weights.cpu().contiguous().view(-1).view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def _labels_words(self) -> bool:
        """Wrappers and custom heads have any class, so the output is what tells."""
        try:
            return self.logits([["a", "b", "c"]])[0].shape == (3, len(self.labels))
        except (TypeError, ValueError, LookupError):
            return False

    def logits(self, sequences: Sequence[Sequence[str]]) -> list[Rows]:
        """An (n, C) array for each sequence.

        A word gets the row of its first subword: most recipes train no other.
        """
        found = [np.empty((0, len(self.labels)), np.float32)] * len(sequences)
        for index, rows, bounds in self._model.word_rows(sequences):
            found[index] = rows[bounds[:-1]]
            if not np.isfinite(found[index].max(axis=1)).all():
                raise ModelError("the model's logits are not finite: check its weights and dtype")
        return found


def _load(source: Source, device: str | None) -> tuple[Any, dict[str, torch.Tensor]]:
    """The model and the tables of its CRF, if it has one. No weight is dropped or made up."""
    auto_class = transformers.AutoModelForTokenClassification
    model, missing, left_over = source.load_model(auto_class, choose_device(device, trains=False))
    if body := [key for key in missing if key.startswith(f"{model.base_model_prefix}.")]:
        raise source.not_loaded(body)
    if missing or "SequenceClassification" in " ".join(model.config.architectures or ()):
        raise _no_head(source.name)
    crf = source.load_weights(_crf_names(left_over))
    # A pooler reads the whole text, and no token's logits ever depended on it.
    if dropped := [key for key in left_over if key not in crf and "pooler" not in key.split(".")]:
        raise ModelError(
            f"{source.name!r} holds {len(dropped)} weights that {type(model).__name__} does not"
            f" use, such as {dropped[0]}, so its labels would not be those it was trained to"
            " give. Load it with its own class, and pass the loaded model"
        )
    count, shapes = model.config.num_labels, [tuple(table.shape) for table in crf.values()]
    if crf and shapes != [(count, count), (count,), (count,)]:
        raise ModelError(f"the CRF of {source.name!r} does not fit its {count} labels")
    return model, crf


def _crf_names(keys: list[str]) -> list[str]:
    """The three tables of pytorch-crf's layer, whatever the model called that layer."""
    layers = (key.removesuffix(CRF_TABLES[1]) for key in keys if key.endswith(CRF_TABLES[1]))
    names = [layer + table for layer in layers for table in CRF_TABLES]
    return names if len(names) == len(CRF_TABLES) and set(names) <= set(keys) else []


def _given(source: Source, device: str | None) -> Any:
    """The caller's model is changed only by a `device` or a `dtype` that the caller names."""
    model, kind = source.model, type(source.model).__name__
    if not (hasattr(model, "config") and hasattr(model, "train")):
        raise InputError(
            f"name is of type {kind}; give a name, a folder or a loaded transformers model, "
            "or use FunctionTagger"
        )
    if source.revision is not None:
        raise InputError("revision: the model is already loaded")
    place = None if device is None else choose_device(device, trains=False)
    return model.to(device=place, dtype=as_dtype(source.dtype)) if place or source.dtype else model


def _no_head(name: str) -> ModelError:
    return ModelError(
        f"{name!r} was not trained to label words: name a token-classification model, "
        "such as dslim/bert-base-NER, or train a labeler with this one as its encoder"
    )
