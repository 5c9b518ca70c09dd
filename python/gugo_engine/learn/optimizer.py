"""The one call of L-BFGS, for the few weights that are fitted on held-out scores."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Objective = Callable[[NDArray[np.float64]], tuple[float, NDArray[np.float64]]]

_TOLERANCE = 1e-4  # Of the loss, relative. Closer fits change no label.


def minimize(
    objective: Objective,
    start: NDArray[np.float64],
    *,
    unit: NDArray[np.float64] | float,
    lowest: NDArray[np.float64] | None = None,
    steps: int,
) -> tuple[NDArray[np.float64], float]:
    """The best weights and their loss. `objective` gives a loss and its gradient.

    Each weight is measured in its `unit`, a guess at one over the root of the loss's curvature,
    which saves most of the steps. No weight goes below `lowest`.
    """
    from scipy import optimize  # Slow to import, and labeling never needs it.

    def scaled(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        loss, gradient = objective(unit * weights)
        return loss, unit * gradient

    best = optimize.minimize(
        scaled,
        start / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=None if lowest is None else optimize.Bounds(lowest / unit, np.inf),
        options={"maxiter": steps, "ftol": _TOLERANCE},
    )
    return unit * best.x, float(best.fun)
