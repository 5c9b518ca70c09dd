"""What `fit` and `tune` put on top of a scorer. Each stage reads what the one before it left."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import Boards
from ..files.storage import Arrays

Config = dict[str, Any]
Fired = tuple[str, tuple[int, ...], float]  # A clue in words, its squares and its weight.
Listed = tuple[str, tuple[str, ...], int, float]  # Its words, types, count in gold and weight.

_LARGEST_WEIGHT = 1e9


class Stage(ABC):
    """`kind` names it in a saved model. `fits_chain` says that Viterbi sees all that it adds."""

    kind: ClassVar[str]
    fits_chain: ClassVar[bool] = True
    has_links: ClassVar[bool] = False
    fits_likelihood: ClassVar[bool] = False  # It is fitted for probabilities, and not for F1.

    @property
    def families(self) -> tuple[str, ...]:
        """Of the long-range clues that it adds."""
        return ()

    def boards(self, boards: Boards) -> Boards:
        """A new board for each sequence."""
        return boards

    def links(self, documents: Sequence[Sequence[str]], boards: Boards) -> list[Clues]:
        """Clues for each document, given all its fragments. `boards` run through all of those."""
        return [Clues()] * len(documents)

    def fired(self, labels: Sequence[int]) -> Iterable[Fired]:
        """In words, what the clues that `boards` adds give to one sequence's labels."""
        return ()

    def fired_links(
        self, fragments: Sequence[str], links: Clues, labels: Sequence[int]
    ) -> Iterable[Fired]:
        """In words, what one document's `links` give to its labels."""
        return ()

    def listed(self) -> Iterable[Listed]:
        """Every clue that can be put in words."""
        return ()

    @abstractmethod
    def shrunk(self, share: float) -> Self:
        """With this share of its effect, from 0 to 1."""

    @abstractmethod
    def pack(self) -> tuple[Config, Arrays]: ...

    @classmethod
    @abstractmethod
    def unpack(cls, labels: Sequence[str], config: Config, arrays: Arrays) -> Self:
        """Raises what `storage.reading` reports as damage."""


def saved_array(arrays: Arrays, name: str, dtype: type, *shape: int) -> NDArray[Any]:
    array = arrays[name]
    require(array.shape == shape and array.dtype == dtype, name)
    require(bool((np.abs(array) < _LARGEST_WEIGHT).all()), name)  # NaN fails too.
    return array


def saved_texts(config: Config, key: str, count: int | None = None) -> tuple[str, ...]:
    texts = config[key]
    require(isinstance(texts, list) and set(map(type, texts)) <= {str}, key)
    require(count in (None, len(texts)), key)
    return tuple(texts)


def require(holds: bool, name: str) -> None:
    if not holds:
        raise ValueError(f"the learned {name} is not valid")
