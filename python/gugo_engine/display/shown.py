"""What the views read of a result. Results import the views, so the views name no result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray


@dataclass(frozen=True)
class Reason:
    """A clue that a labeling triggers, in words. A weight of `-inf` is a broken ban."""

    text: str
    squares: tuple[int, ...]
    weight: float


@dataclass(frozen=True)
class Square:
    """One fragment. `argmax` is the baseline's label, or None where it prefers no other.

    The baseline, `against`, is the "priors" or the "chain". `clues` fired on this square, strongest
    first, but for rules and long-range clues that overturn the chain: they lead. `avoided` are the
    bans and penalties on it that the baseline would have triggered. `move` counts from 0.
    """

    position: int
    text: str
    label: str
    prior: float
    move: int
    clues: list[Reason]
    argmax: str | None
    argmax_prior: float
    avoided: list[Reason]
    against: str = "priors"


class Labeling(Protocol):
    @property
    def labels(self) -> NDArray[Any]: ...
    @property
    def names(self) -> list[str] | None: ...
    @property
    def score(self) -> float: ...
    @property
    def bound(self) -> float: ...
    @property
    def optimal(self) -> bool: ...


class Marginals(Protocol):
    @property
    def probabilities(self) -> NDArray[Any]: ...
    @property
    def exact(self) -> bool: ...
    @property
    def names(self) -> list[str] | None: ...


class Outcomes(Protocol):
    def curve(self) -> tuple[NDArray[Any], NDArray[Any]]: ...
    def bins(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]: ...


class Explanation(Protocol):
    sequences: list[int]
    squares: list[Square]
    against: str
    nested_spans: Sequence[tuple[int, int, str]]

    @property
    def classes(self) -> Sequence[str]: ...
    @property
    def labeling(self) -> Labeling: ...
    @property
    def moves(self) -> list[Square]: ...
    @property
    def overturned(self) -> list[Square]: ...
