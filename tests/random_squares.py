"""Random labeled squares whose labels depend on their features and on earlier labels."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from gugo_engine.learn.squares import Squares


def random_squares(seed, sequences, classes=3, longest=8, features=5, priors=False):
    rng = np.random.default_rng(seed)
    starts = np.cumsum([0, *rng.integers(0, longest + 1, sequences)])
    has = rng.random((starts[-1], features)) < 0.4
    labels = rng.integers(0, classes, starts[-1]).astype(np.int32)
    for i in range(2, len(labels)):
        labels[i] = rng.choice(
            [labels[i], labels[i - 1] if has[i, 0] else labels[i - 2], has[i, 1]]
        )
    logs = np.log(rng.dirichlet(np.ones(classes), len(labels))).astype(np.float32)
    matrix = sparse.csr_array(has.astype(np.float32))
    return Squares(classes, starts, labels, matrix, logs if priors else None)


def rows_of(data):
    """Each sequence's labels, sets of features, and log-priors."""
    has = [set(np.flatnonzero(row)) for row in data.features.toarray()]
    logs = np.zeros((len(has), data.classes)) if data.log_priors is None else data.log_priors
    return [
        (data.labels[a:b].tolist(), has[a:b], logs[a:b].astype(float))
        for a, b in pairwise(data.starts)
    ]
