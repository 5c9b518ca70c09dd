"""Random labeled squares whose labels depend on their features and on earlier labels."""

from itertools import pairwise

import numpy as np

from gugo_engine.learn.rows import Rows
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
    rows = Rows.of_table(np.where(has, np.arange(features), -1).astype(np.int32)).compact()
    once = np.ones(sequences, np.float32)
    return Squares(classes, starts, once, labels, rows, features, logs if priors else None)


def rows_of(data):
    """Each sequence's labels, features with their values, and log-priors."""
    starts, items, values = data.features[:3]
    values = values if len(values) else np.ones(len(items))
    has = [dict(zip(items[a:b], values[a:b].tolist(), strict=True)) for a, b in pairwise(starts)]
    logs = np.zeros((len(has), data.classes)) if data.log_priors is None else data.log_priors
    return [
        (data.labels[a:b].tolist(), has[a:b], logs[a:b].astype(float))
        for a, b in pairwise(data.starts)
    ]
