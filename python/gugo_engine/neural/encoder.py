"""A frozen transformer that gives each fragment one vector, by mean pooling."""

import os
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import transformers

from ..errors import InputError, ModelError
from .hub import Source, choose_device
from .subwords import SPACINGS
from .windows import Rows, WindowedModel

Report = Callable[[int, int], None]


class Encoder:
    """`name` is a Hugging Face model's name or a folder; `.name` finds it from any directory.

    `spacing` is one of `subwords.SPACINGS`, and is saved with whatever is trained on the vectors.
    So is `commit`, the hub's, with which a name gives the same weights after it has moved on.
    """

    def __init__(
        self,
        name: str | Path,
        device: str | None = None,
        spacing: str = "single",
        commit: str | None = None,
    ) -> None:
        if spacing not in SPACINGS:
            raise ModelError(f"spacing: {spacing!r:.40} is not one of {', '.join(SPACINGS)}")
        self.name = str(Path(name).resolve() if os.path.isdir(name) else name)
        self.device, self.spacing = choose_device(device), spacing
        source = Source(self.name, None if os.path.isdir(name) else commit)
        # The config of a T5EncoderModel is T5's, for which AutoModel would want a decoder.
        half = any(n.endswith("EncoderModel") for n in source.load_config().architectures or ())
        auto_class = transformers.AutoModelForTextEncoding if half else transformers.AutoModel
        model, missing, _ = source.load_model(auto_class, self.device)
        self.commit = source.commit()
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        options = {"add_prefix_space": True} if spacing == "legacy" else {}
        tokenizer = source.load_tokenizer(**options)
        try:
            self._model = WindowedModel(tokenizer, model, "last_hidden_state", spacing)
            rows = next(self._model.text_rows(["a"]))[1]
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise ModelError(f"{self.name!r} is not a text encoder: name one like BERT") from error
        if missing and np.isnan(rows).any():
            raise source.not_loaded(missing)
        self.dimension: int = rows.shape[1]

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
