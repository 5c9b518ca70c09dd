from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Rows: TypeAlias = tuple[NDArray[Any], NDArray[Any]]

class ChainLikelihood:
    def __init__(
        self,
        labels: int,
        gold: _Rows,
        log_priors: NDArray[Any],
        features: _Rows,
        emissions: _Rows,
        transitions: _Rows,
    ) -> None: ...
    def evaluate(self, weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]: ...
