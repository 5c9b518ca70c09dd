"""OpenFst, through pynini: compose each board with the grammar, and take the shortest path.

The grammar is built with OpenFst's own operations, so equal scores also check the engine's
compiler. It is composed with the transitions once, and each board is made an acceptor, untimed.
"""

import numpy as np
import pynini

from .citations import STEPS, Array, Citations


class OpenFst:
    def __init__(self, citations: Citations) -> None:
        self._labels = citations.labels
        model = pynini.compose(self._grammar().arcsort("olabel"), _chain(citations))
        self._model = model.arcsort("ilabel")
        self._boards = [_board(scores) for scores in citations.scores]

    def solve(self) -> list[pynini.Fst]:
        return [pynini.shortestpath(pynini.compose(board, self._model)) for board in self._boards]

    @staticmethod
    def labels_of(path: pynini.Fst) -> list[int]:
        return [label - 1 for label in path.paths().ilabels() if label]

    def _grammar(self) -> pynini.Fst:
        grammar = pynini.accep("")
        for fields, repeat in STEPS:
            step = pynini.union(*map(self._span, fields.split()))
            grammar += {"": step, "?": step.ques, "*": step.star}[repeat]
        return grammar.optimize()

    def _span(self, field: str) -> pynini.Fst:
        span = _acceptor(2)
        for source, name in enumerate((f"B-{field}", f"I-{field}")):
            if name in self._labels:
                _add_arc(span, source, self._labels.index(name), 0.0, 1)
        return span.set_final(1)


def _acceptor(states: int) -> pynini.Fst:
    fst = pynini.Fst()
    fst.add_states(states)
    return fst.set_start(0)


def _add_arc(fst: pynini.Fst, source: int, label: int, score: float, target: int) -> None:
    """OpenFst minimises, and keeps the label 0 for no label."""
    if np.isfinite(score):
        fst.add_arc(source, pynini.Arc(label + 1, label + 1, -float(score), target))


def _chain(citations: Citations) -> pynini.Fst:
    """State c + 1 is after label c."""
    chain = _acceptor(len(citations.labels) + 1)
    for source, row in enumerate([citations.start, *citations.transitions]):
        for label, score in enumerate(row):
            _add_arc(chain, source, label, score, label + 1)
    for label, score in enumerate(citations.end):
        chain.set_final(label + 1, -float(score))
    return chain


def _board(scores: Array) -> pynini.Fst:
    board = _acceptor(len(scores) + 1)
    for (square, label), score in np.ndenumerate(scores):
        _add_arc(board, square, label, score, square + 1)
    return board.set_final(len(scores)).arcsort("olabel")
