"""A transformers token-classification model, read as one row of logits for each word."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import transformers

from ..errors import ModelError
from .hub import choose_device, load_pretrained
from .windows import Rows, WindowedModel


class _TrainedHead:
    """An auto class that keeps what transformers only logs: the weights that it made up."""

    def __init__(self) -> None:
        self.missing: list[str] = []

    def from_pretrained(self, name: str, **options: Any) -> Any:
        model, report = transformers.AutoModelForTokenClassification.from_pretrained(
            name, output_loading_info=True, **options
        )
        self.missing = list(report["missing_keys"])
        return model


class TokenClassifier:
    """`labels` are the model's own names, in the order of its logits."""

    def __init__(self, name: str, window: int, device: str | None = None) -> None:
        loader = _TrainedHead()
        tokenizer, model = load_pretrained(name, loader, choose_device(device))
        saved_as = " ".join(model.config.architectures or ())
        if loader.missing or "SequenceClassification" in saved_as:
            raise ModelError(
                f"{name!r} was not trained to label words: name a token-classification model, "
                "such as dslim/bert-base-NER, or train a labeler with this one as its encoder"
            )
        names = model.config.id2label
        self.labels = [str(names.get(i, f"LABEL_{i}")) for i in range(model.config.num_labels)]
        self._model = WindowedModel(tokenizer, model, "logits")
        self._model.size = min(self._model.size, window)

    def logits(self, sequences: Sequence[Sequence[str]]) -> list[Rows]:
        """An (n, C) array for each sequence.

        A word gets the row of its first subword: most recipes train no other.
        """
        found = [np.empty((0, len(self.labels)), np.float32)] * len(sequences)
        for index, rows, bounds in self._model.word_rows(sequences):
            found[index] = rows[bounds[:-1]]
        return found
