"""Runs a transformer over text of any length: subwords, overlapping windows, batches by length."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from ..text.batches import by_length
from .subwords import Subwords, joined

Rows = NDArray[np.float32]

_LONGEST_WINDOW = 512  # Attention is quadratic, so longer windows cost more than they give.
_LEAST_WIDTH = 4  # CANINE pools its characters in fours, and fails on fewer.
_BATCH_TOKENS = 2048
# On a CPU, one more call of BERT-base or MiniLM costs roughly what this many tokens do, and the
# total is least when a batch's padding costs what its call does.
_CPU_PADDING = 64


class Window(NamedTuple):
    """The model reads tokens start..stop-1, and its rows for keep_start..keep_stop-1 are used."""

    start: int
    stop: int
    keep_start: int
    keep_stop: int


def plan_windows(length: int, size: int) -> list[Window]:
    """Windows whose kept parts tile `length` tokens; they meet in the middle of each overlap."""
    if length <= size:
        return [Window(0, length, 0, length)]
    starts = [*range(0, length - size, size - size // 4), length - size]
    seams = [0, *((a + size + b) // 2 for a, b in pairwise(starts)), length]
    return [Window(start, start + size, seams[i], seams[i + 1]) for i, start in enumerate(starts)]


class WindowedModel:
    """A tokenizer and a model whose output `field` has a row for each token."""

    def __init__(
        self,
        tokenizer: Any,
        model: Any,
        field: str,
        spacing: str = "single",
        batch_size: int | None = None,
    ) -> None:
        self._model, self._field, self._batch_size = model, field, batch_size
        self._subwords = Subwords(tokenizer, spacing)
        self._prefix, self._suffix = self._subwords.prefix, self._subwords.suffix
        self.size = max(1, _token_limit(tokenizer, model) - len(self._prefix) - len(self._suffix))

    def word_rows(
        self, sequences: Sequence[Sequence[str]]
    ) -> Iterator[tuple[int, Rows, NDArray[np.intp]]]:
        """Yields (sequence's index, rows (tokens, D), bounds (n + 1,)), shortest sequence first.

        Word i owns rows bounds[i]..bounds[i+1]-1, and that is at least one row.
        """
        pieces, gap = self._subwords.of_words(sequences), self._subwords.gap
        for index, rows in self._rows([joined(words, gap) for words in pieces]):
            counts = list(map(len, pieces[index]))
            rows = rows[len(self._prefix) : len(rows) - len(self._suffix)]
            if gap:
                rows = rows[np.flatnonzero(joined([[1] * n for n in counts], [0] * len(gap)))]
            yield index, rows, np.cumsum([0, *counts])

    def text_rows(self, texts: Sequence[str]) -> Iterator[tuple[int, Rows]]:
        """Yields (text's index, its rows with those of the special tokens), shortest text first."""
        return self._rows(self._subwords.of_texts(texts))

    def _rows(self, tokens: list[list[int]]) -> Iterator[tuple[int, Rows]]:
        jobs = [
            (index, window)
            for index in sorted(range(len(tokens)), key=lambda i: len(tokens[i]))
            for window in plan_windows(len(tokens[index]), self.size)
        ]
        front, parts = len(self._prefix), []
        widths = [window.stop - window.start + 2 for _, window in jobs]
        for chosen in self._batches(widths):
            batch = [jobs[at] for at in chosen]
            inputs = [self._prefix + tokens[i][w.start : w.stop] + self._suffix for i, w in batch]
            outputs = self._forward(inputs)
            for (index, window), read, rows in zip(batch, inputs, outputs, strict=True):
                last = window.keep_stop == len(tokens[index])
                start = front + window.keep_start - window.start if window.start else 0
                stop = len(read) if last else front + window.keep_stop - window.start
                parts.append(rows[start:stop])
                if last:
                    yield index, np.concatenate(parts)
                    parts = []

    def _batches(self, widths: list[int]) -> Iterator[list[int]]:
        if self._batch_size is not None:
            return by_length(range(len(widths)), widths, math.inf, self._batch_size)
        padding = _CPU_PADDING if self._model.device.type == "cpu" else math.inf
        return by_length(range(len(widths)), widths, _BATCH_TOKENS, padding=padding)

    def _forward(self, inputs: list[list[int]]) -> Rows:
        width, device = max(_LEAST_WIDTH, *map(len, inputs)), self._model.device
        ids = [row + [self._subwords.padding] * (width - len(row)) for row in inputs]
        lengths = torch.tensor([len(row) for row in inputs], device=device)
        with torch.inference_mode(), _evaluating(self._model):
            output = self._model(
                input_ids=torch.tensor(ids, device=device),
                attention_mask=(torch.arange(width, device=device) < lengths[:, None]).long(),
            )
        rows: Rows = output[self._field].float().cpu().numpy()
        return rows


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """A caller's model may be in the middle of training, and is left so."""
    training = [module for module in model.modules() if module.training] if model.training else []
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


def _token_limit(tokenizer: Any, model: Any) -> int:
    positions = getattr(model.config, "max_position_embeddings", None) or _LONGEST_WINDOW
    # RoBERTa and its kin number positions from just past the padding index.
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    if padding is not None:
        positions -= padding + 1
    limits = (positions, tokenizer.model_max_length, _LONGEST_WINDOW)
    return int(min(limit for limit in limits if limit > 0))
