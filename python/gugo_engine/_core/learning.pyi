from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any]]
_Vectors: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
_Templates: TypeAlias = Sequence[tuple[str, Sequence[tuple[int, int, int]]]]
_Aspects: TypeAlias = Callable[[str], tuple[str, ...]]

SPARE_WEIGHTS: int

def vector_scores(vectors: _Vectors, weights: NDArray[Any], /) -> NDArray[np.float64]: ...

class FeatureIndex:
    def __init__(self, text: bytes, ends: NDArray[Any], withheld: NDArray[Any], /) -> None: ...
    def added(self) -> tuple[bytes, NDArray[np.int64]]: ...
    def hashes(self) -> NDArray[np.uint64]: ...
    def numbers(self, names: list[str], grow: bool, /) -> NDArray[np.int32]: ...
    def word_numbers(
        self,
        templates: _Templates,
        sequences: Sequence[Sequence[str]],
        aspects: _Aspects,
        grow: bool,
        /,
    ) -> NDArray[np.int32]: ...

class WordVectors:
    def __init__(
        self, text: bytes, ends: NDArray[Any], table: NDArray[Any], scale: float, /
    ) -> None: ...
    def embed(self, texts: list[str], /) -> NDArray[np.float32]: ...

class WordScorer:
    def __init__(
        self,
        index: FeatureIndex,
        weights: FeatureWeights,
        vectors: WordVectors | None,
        vector_weights: NDArray[Any],
        bias: NDArray[Any],
        templates: _Templates,
        places: NDArray[Any],
        aspects: _Aspects,
        featured: type[str],
        given_features: Callable[[Mapping[str, Any]], dict[str, float]],
        check: Callable[[Sequence[Sequence[str]]], None],
        keys: tuple[str, ...],
    ) -> None: ...
    def scores(
        self, sequences: Sequence[Sequence[str]], /
    ) -> tuple[NDArray[np.float64], list[int]]: ...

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
        recased: NDArray[Any],
        vectors: _Vectors,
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
        vector_dropout: float = 0.0,
        recasing: float = 0.0,
        margin: float = 0.0,
        seed: int = 0,
    ) -> float: ...
