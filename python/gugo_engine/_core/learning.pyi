from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

class FeatureIndex:
    def __init__(self, text: bytes, ends: NDArray[Any], /) -> None: ...
    def names(self) -> tuple[bytes, NDArray[np.int64]]: ...
    def numbers(self, names: list[str], grow: bool, /) -> NDArray[np.int32]: ...
    def word_numbers(
        self,
        templates: Sequence[tuple[str, Sequence[tuple[int, int, int]]]],
        aspects: Sequence[list[str]],
        types: NDArray[Any],
        starts: NDArray[Any],
        grow: bool,
        /,
    ) -> NDArray[np.int32]: ...

class FeatureWeights:
    def __init__(
        self, labels: int, clues: _Rows, sets: _Rows, weights: NDArray[Any], /
    ) -> None: ...
    def scores(self, rows: _Rows, values: NDArray[Any], /) -> NDArray[np.float64]: ...

class ChainLikelihood:
    def __init__(
        self,
        labels: int,
        gold: _Rows,
        importance: NDArray[Any],
        log_priors: NDArray[Any],
        bans: NDArray[Any],
        features: _Rows,
        values: NDArray[Any],
        emissions: _Rows,
        sets: _Rows,
        transitions: _Rows,
    ) -> None: ...
    def descend(
        self,
        sequences: NDArray[Any],
        weights: NDArray[np.float32],
        rates: NDArray[np.float32],
        pace: float = 0.0,
        dropout: float = 0.0,
        seed: int = 0,
    ) -> float: ...
