"""Left-to-right beam search over every clue, compiled: the usual approximate choice."""

import numpy as np

from ..boards import Array, Family
from ..timing import Stopwatch
from . import native

WIDTH = 32
NAME = f"beam search, width {WIDTH}"


def takes(family: Family) -> bool:
    return family.counts is None


def solve(family: Family, stopwatch: Stopwatch) -> list[Array]:
    tables = [*family.transitions.values(), family.link_table]
    flat = [np.zeros(0) if table is None else table.ravel() for table in tables]
    place = dict(zip(map(id, tables), np.cumsum([0, *map(len, flat)]).tolist(), strict=False))
    # For each square: how many terms end on it, then each one's table, arity and squares.
    program = []
    for board, scores in enumerate(family.scores):
        ending: list[list[list[int]]] = [[] for _ in scores]
        for squares, table in family.terms(board):
            ending[max(squares)].append([place[id(table)], len(squares), *squares])
        for terms in ending:
            program += [len(terms), *(number for term in terms for number in term)]
    more = np.array(program, dtype=np.int32), np.concatenate(flat).astype(np.float64)
    return native.solve("beam", family, stopwatch, *more, int(family.single_run), WIDTH)
