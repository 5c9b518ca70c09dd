"""What the engine returns."""

import reprlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..clues.kinds import Clue
from ..clues.names import Names


@dataclass(frozen=True)
class Stats:
    """The work that a search did. docs/api.md says what each count means for each search."""

    simulations: int
    nodes: int
    evaluations: int
    cache_hits: int
    reused_nodes: int
    route: tuple[str, ...]  # the names of the solvers that ran


class _Saved(NamedTuple):
    """Stands in for the core's result after a pickle."""

    saved_outcome: tuple[float, float, bool]
    saved_stats: tuple[int, int, int, int, int, tuple[str, ...]]

    def outcome(self) -> tuple[float, float, bool]:
        return self.saved_outcome

    def stats(self) -> tuple[int, int, int, int, int, tuple[str, ...]]:
        return self.saved_stats


class Labeling:
    """One label for each fragment, with its score and what is proved about it."""

    __slots__ = ("_labels", "_names", "_order", "_result")

    def __init__(
        self, result: _core.Result, names: Names, labels: NDArray[np.int64] | None = None
    ) -> None:
        self._result = result
        self._names = names
        self._labels = labels
        self._order: NDArray[np.int64] | None = None

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each fragment's label, as an index."""
        if self._labels is None:
            self._labels = self._result.labels()
        return self._labels

    @property
    def names(self) -> list[str] | None:
        """Each fragment's label by name, or None if the clues have no names."""
        names = self._names
        return None if names is None else [names[label] for label in self.labels.tolist()]

    @property
    def score(self) -> float:
        return self._result.outcome()[0]

    @property
    def bound(self) -> float:
        """No labeling scores above this; inf where the search keeps no bound."""
        return self._result.outcome()[1]

    @property
    def optimal(self) -> bool:
        """True only when it is proved that no labeling scores more than 1e-6 higher."""
        return self._result.outcome()[2]

    @property
    def order(self) -> NDArray[np.int64]:
        """Every position once: as played by the paper's search, else the most certain first."""
        if self._order is None:
            self._order = self._result.order()
        return self._order

    @property
    def stats(self) -> Stats:
        return Stats(*self._result.stats())

    def __getstate__(self) -> tuple[Any, ...]:
        saved = _Saved(self._result.outcome(), self._result.stats())
        return saved, self._names, self.labels, self.order

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._result, self._names, self._labels, self._order = state

    def __repr__(self) -> str:
        short = reprlib.Repr()
        short.maxlist = 20
        shown = short.repr(self.labels.tolist() if self._names is None else self.names)
        proof = "optimal=True" if self.optimal else f"bound={self.bound:.6g}"
        return f"Labeling({shown}, score={self.score:.6g}, {proof})"

    def _repr_html_(self) -> str:
        from ..display.notebook import labeling_html

        return labeling_html(self)


@dataclass(frozen=True, eq=False)
class Marginals:
    """Each label's probability at each position, under p(y) proportional to exp(score(y))."""

    probabilities: NDArray[np.float64]  # (fragments, labels)
    exact: bool  # False for an estimate
    names: list[str] | None  # of the columns
    log_partition: float | None = None  # the log of the sum of all exp(score), if exact

    def _repr_html_(self) -> str:
        from ..display.notebook import marginals_html

        return marginals_html(self)


@dataclass(frozen=True, eq=False)
class ChosenSpans:
    """A set of candidate spans, with its score and what is proved about it."""

    spans: NDArray[np.int64] | list[tuple[Any, ...]]  # sorted; an array if one of numbers was given
    rows: NDArray[np.intp]  # where each stands among the candidates
    score: float
    bound: float  # no set scores above this
    optimal: bool


@dataclass(frozen=True)
class Term:
    """One part of a score."""

    clue: Clue | None  # None for a fragment's prior
    squares: tuple[int, ...]
    weight: float
