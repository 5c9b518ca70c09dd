"""A transformers token-classification model, read as one row of logits for each word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import transformers

from ..errors import InputError, ModelError
from .hub import Source, as_dtype, choose_device
from .windows import Rows, WindowedModel


class TokenClassifier:
    """`labels` are the model's own names, in the order of its logits."""

    def __init__(
        self, source: Source, window: int, device: str | None, batch_size: int | None
    ) -> None:
        model = _load(source, device) if source.model is None else _given(source, device)
        names = model.config.id2label
        self.labels = [str(names.get(i, f"LABEL_{i}")) for i in range(model.config.num_labels)]
        self.commit = source.commit()
        self._model = WindowedModel(source.load_tokenizer(), model, "logits", batch_size=batch_size)
        self._model.size = min(self._model.size, window)
        if source.model is not None and not self._labels_words():
            raise _no_head(type(model).__name__)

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


def _load(source: Source, device: str | None) -> Any:
    auto_class = transformers.AutoModelForTokenClassification
    model, missing = source.load_model(auto_class, choose_device(device, trains=False))
    if body := [key for key in missing if key.startswith(f"{model.base_model_prefix}.")]:
        raise source.not_loaded(body)
    if missing or "SequenceClassification" in " ".join(model.config.architectures or ()):
        raise _no_head(source.name)
    return model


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
