"""A tagger whose priors are looked up by word, and the slow way to decode with it."""

import itertools

import numpy as np

from gugo_engine import Clues, Tagger, explain, score
from gugo_engine.clues.board import Board
from gugo_engine.display.shown import Reason
from gugo_engine.tagger.scorer import Scorer

IOB2 = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


class TableScorer(Scorer):
    """A word that is not in `table` gets flat priors."""

    def __init__(self, labels, table, clues):
        super().__init__(labels, None)
        self.table, self.clues = table, Clues(clues, labels)

    def boards(self, sequences):
        flat = np.ones(len(self.labels))
        boards = []
        for words in sequences:
            rows = np.array([self.table.get(word, flat) for word in words]).reshape(-1, len(flat))
            priors = rows / rows.sum(axis=1, keepdims=True)
            with np.errstate(divide="ignore"):
                boards.append(Board(np.log(priors), self.clues, priors))
        return boards

    def reasons(self, fragments, labels):
        terms = explain(np.zeros((len(labels), len(self.labels))), self.clues, labels, logits=True)
        return [Reason(repr(t.clue), t.squares, t.weight) for t in terms if t.clue is not None]


def TableTagger(classes, table=None, clues=(), rules=None):
    return Tagger(TableScorer(classes, table or {}, clues), rules)


def distribution(board):
    """Every labeling of a board, as label names, with its probability."""
    labelings = list(itertools.product(range(len(board.clues.labels)), repeat=len(board.scores)))
    weights = np.exp([score(board.scores, board.clues, y, logits=True) for y in labelings])
    return [
        ([board.clues.labels[label] for label in y], weight / weights.sum())
        for y, weight in zip(labelings, weights, strict=True)
        if weight > 0
    ]
