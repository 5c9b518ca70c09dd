"""Taggers that score each word's labels, and whose only clues are the bans of a span scheme."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import as_array, as_flag
from ..clues import Boundary, Clue, Clues, Transition
from ..clues.board import SequenceBoard
from ..clues.names import as_names
from ..errors import InputError
from ..rules import RulesLike, as_rules
from ..text.sequences import Featured
from ..text.spans import SCHEMES, SpanLabels, bans, prefix_of, scheme_name, span_labels, type_of
from .base import Tagger
from .explanation import Reason


class ScoredTagger(Tagger):
    """A subclass gives `_logits`, and calls `_set_labels` as it is made."""

    scheme: str  # A key of `text.spans.SCHEMES`, or "none" for whole classes.

    @abstractmethod
    def _logits(self, sequences: Sequence[Sequence[str]]) -> Iterable[NDArray[np.floating]]:
        """An (n, C) array for each sequence."""

    def _set_labels(self, labels: Sequence[str], scheme: str | None, rules: RulesLike) -> None:
        self.classes_, self.rules = list(labels), as_rules(rules)
        known = span_labels(tuple(labels))
        if self.rules is not None:
            self.rules.check(self.classes_)
        self.scheme = checked_scheme(scheme) or self._detect_scheme(known)
        self._clues = Clues(_bans(self.scheme, known), self.classes_)

    @property
    def scheme_(self) -> str | None:
        return None if self.scheme == "none" else self.scheme

    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]:
        logits = (rows.astype(np.float64) for rows in self._logits(fragments))
        scores = (rows - np.logaddexp.reduce(rows, axis=1, keepdims=True) for rows in logits)
        return [SequenceBoard(rows, self._clues, np.exp(rows)) for rows in scores]

    def reasons(
        self, fragments: Sequence[str], board: SequenceBoard, labels: list[int]
    ) -> list[Reason]:
        broken = super().reasons(fragments, board, labels)
        return [replace(ban, text=f"not a valid {self.scheme} span") for ban in broken]

    def span_labels(self) -> Sequence[str] | None:
        if self.scheme != "io":
            return super().span_labels()
        marks = span_labels(tuple(self.classes_)).marks
        return [mark if mark == "O" else f"I-{type_of(mark)}" for mark in marks]

    def _detect_scheme(self, known: SpanLabels) -> str:
        if not known.marked:
            return "io" if "O" in known.labels else "none"
        prefixes = set(map(prefix_of, known.marks))
        if "S" in prefixes or prefixes >= {"B", "E"}:
            return "bioes"
        if prefixes & {"L", "U"}:
            return "bilou"
        edge, family = ("E", "ioe") if "E" in prefixes else ("B", "iob")
        if edge not in prefixes:
            return "io"
        # Versions 1 and 2 share their names, but 1 marks an edge only where two spans touch.
        lacking = any(m[0] == "I" and edge + m[1:] not in known.marks for m in known.marks)
        return family + ("1" if lacking or self._leaves_edges_bare(known, edge) else "2")

    def _leaves_edges_bare(self, known: SpanLabels, edge: str) -> bool:
        """Whether the model is seen to label a span's `edge`, "B" or "E", with I."""
        return False


class FunctionTagger(ScoredTagger):
    """Any function from one sequence's words to their `(n, C)` probabilities, as a `Tagger`.

    Feature dicts reach it as they were given. `labels` name the columns. With `logits=True` it
    gives any scores instead. `scheme` is as for `PretrainedTagger`; where the names leave it open,
    it is IOB2.
    """

    def __init__(
        self,
        function: Callable[[list[Any]], ArrayLike],
        labels: Iterable[str],
        *,
        logits: bool = False,
        scheme: str | None = None,
        rules: RulesLike = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"function is of type {type(function).__name__}, and not callable")
        if not (names := as_names(labels)):
            raise InputError("labels: give a name for each column of the function's result")
        self.function, self.logits = function, as_flag(logits, "logits")
        self._set_labels(names, scheme, rules)

    def _logits(self, sequences: Sequence[Sequence[str]]) -> Iterable[NDArray[np.floating]]:
        return map(self._scored, sequences)

    def _scored(self, words: Sequence[str]) -> NDArray[np.floating]:
        shape = len(words), len(self.classes_)
        if not words:
            return np.empty(shape)
        what = f"the function's result for {' '.join(words[:8])[:60]!r}"
        given = [word.features if isinstance(word, Featured) else word for word in words]
        rows = as_array(self.function(given), what).astype(np.float64)
        if rows.shape != shape:
            raise InputError(
                f"{what} has shape {rows.shape}, not {shape}: give a row for each word, "
                "and a column for each label"
            )
        if not self.logits:
            if (rows < 0).any() or (rows > 1.001).any():  # Half precision may round past 1.
                raise InputError(f"{what} is not probabilities; for other scores, pass logits=True")
            with np.errstate(divide="ignore"):
                rows = np.log(rows)
        if not np.isfinite(rows.max(axis=1)).all():
            raise InputError(f"{what} has NaN, inf, or a word for which no label is possible")
        return rows


def checked_scheme(scheme: str | None) -> str | None:
    return scheme if scheme in (None, "none") else scheme_name(scheme)


def _bans(scheme: str, known: SpanLabels) -> list[Clue]:
    """The scheme's bans. Leftovers of training, such as `[PAD]` or `X`, stand outside spans."""
    if scheme in ("io", "none"):
        return []
    if not known.marked:
        raise InputError(
            f"scheme: {scheme} needs labels such as B-PER; give --label-names (labels=)"
        )
    if unfit := [m for m in known.marks if m != "O" and prefix_of(m) not in SCHEMES[scheme].used]:
        raise InputError(f"scheme: {scheme} has no label such as {unfit[0]!r}; choose another")
    between, start, end = (np.where(banned, -np.inf, 0.0) for banned in bans(known.marks, scheme))
    return [Transition(between), Boundary(start, end)]
