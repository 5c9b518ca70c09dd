"""Any function of a sequence's words as a tagger."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import as_array, as_flag
from ..clues.names import as_names
from ..errors import InputError
from ..rules import RulesLike
from ..text.sequences import Featured
from .scorer import LogitScorer, Sequences, checked_scheme, scheme_of_names
from .tagger import Tagger


class FunctionTagger(Tagger):
    """Any function from one sequence's words to their `(n, C)` probabilities, as a `Tagger`.

    Feature dicts reach it as they were given. `labels` name the columns. With `logits=True` it
    gives any scores instead. `scheme` is as for `PretrainedTagger`; where the names leave it open,
    it is IOB2, and spans that the function gives in IOB1 are respelled.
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
        checked = _CheckedFunction(function, len(names), as_flag(logits, "logits"))
        self.scheme = checked_scheme(scheme) or scheme_of_names(names)
        super().__init__(LogitScorer(checked, names, self.scheme, guessed=scheme is None), rules)


@dataclass(frozen=True)
class _CheckedFunction:
    function: Callable[[list[Any]], ArrayLike]
    columns: int
    gives_logits: bool

    def __call__(self, sequences: Sequences) -> Iterable[NDArray[np.floating]]:
        return map(self._logits, sequences)

    def _logits(self, words: Sequence[str]) -> NDArray[np.floating]:
        shape = len(words), self.columns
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
        if not self.gives_logits:
            if (rows < 0).any() or (rows > 1.001).any():  # Half precision may round past 1.
                raise InputError(f"{what} is not probabilities; for other scores, pass logits=True")
            with np.errstate(divide="ignore"):
                rows = np.log(rows)
        if not np.isfinite(rows.max(axis=1)).all():
            raise InputError(f"{what} has NaN, inf, or a word for which no label is possible")
        return rows
