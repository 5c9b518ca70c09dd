import numpy as np
from numpy.typing import ArrayLike, NDArray

class Search:
    def __init__(
        self,
        lengths: ArrayLike,
        transition: ArrayLike,
        start: ArrayLike,
        end: ArrayLike,
        simulations: int,
        exploration: float,
        batch_size: int,
        draws: ArrayLike,
    ) -> None: ...
    @property
    def slots(self) -> int: ...
    def done(self) -> bool: ...
    def select(self) -> NDArray[np.int64]: ...
    def backpropagate(self, policy: ArrayLike, value: ArrayLike) -> None: ...
    def record(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]: ...
