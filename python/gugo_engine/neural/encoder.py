"""A frozen transformer that gives each fragment one vector, by mean pooling."""

import os
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import transformers

from ..errors import InputError, ModelError
from .hub import choose_device, load_pretrained
from .windows import Rows, WindowedModel

Report = Callable[[int, int], None]


class Encoder:
    """`name` is a Hugging Face model's name or a folder; `.name` finds it from any directory."""

    def __init__(self, name: str | Path, device: str | None = None) -> None:
        self.name = str(Path(name).resolve() if os.path.isdir(name) else name)
        self.device = choose_device(device)
        tokenizer, model = load_pretrained(self.name, transformers.AutoModel, self.device)
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        try:
            self._model = WindowedModel(tokenizer, model, "last_hidden_state")
            self.dimension: int = next(self._model.text_rows(["a"]))[1].shape[1]
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise ModelError(f"{self.name!r} is not a text encoder: name one like BERT") from error

    def embed(
        self,
        sequences: Sequence[Sequence[str]],
        unit: str = "word",
        report: Report | None = None,
    ) -> list[Rows]:
        """An (n, D) array for each sequence. `report(done, total)` hears of the progress.

        With unit "word" a fragment is encoded within its sequence, and with "text" alone.
        """
        if unit not in ("word", "text"):
            raise InputError(f"unit is {unit!r}: use 'word' or 'text'")
        embed = self._embed_words if unit == "word" else self._embed_texts
        return embed(sequences, report or (lambda done, total: None))

    def _embed_words(self, sequences: Sequence[Sequence[str]], report: Report) -> list[Rows]:
        vectors: list[Rows] = [np.empty((0, self.dimension), np.float32)] * len(sequences)
        for done, (index, rows, bounds) in enumerate(self._model.word_rows(sequences), 1):
            if len(rows):
                counts = np.diff(bounds).astype(np.float32)[:, None]
                vectors[index] = np.asarray(np.add.reduceat(rows, bounds[:-1]) / counts, np.float32)
            report(done, len(sequences))
        return vectors

    def _embed_texts(self, sequences: Sequence[Sequence[str]], report: Report) -> list[Rows]:
        row_of = {text: i for i, text in enumerate(dict.fromkeys(chain.from_iterable(sequences)))}
        table = np.empty((len(row_of), self.dimension), np.float32)
        for done, (index, rows) in enumerate(self._model.text_rows(list(row_of)), 1):
            table[index] = rows.mean(axis=0)
            report(done, len(row_of))
        return [table[[row_of[text] for text in sequence]] for sequence in sequences]
