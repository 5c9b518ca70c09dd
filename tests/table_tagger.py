"""A tagger whose priors are looked up by word, and the slow way to decode with it."""

import itertools

import numpy as np

from gugo_engine import Clues, score
from gugo_engine.tagger import Board, Tagger

IOB2 = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


class TableTagger(Tagger):
    """A word that is not in `table` gets flat priors."""

    def __init__(self, classes, table=None, clues=(), rules=None):
        self.classes_, self.table, self.rules = classes, table or {}, rules
        self.clues = Clues(clues, classes)

    def sequence_boards(self, fragments):
        flat = np.ones(len(self.classes_))
        boards = []
        for words in fragments:
            rows = np.array([self.table.get(word, flat) for word in words]).reshape(-1, len(flat))
            priors = rows / rows.sum(axis=1, keepdims=True)
            with np.errstate(divide="ignore"):
                boards.append(Board(np.log(priors), self.clues, priors))
        return boards


def distribution(board):
    """Every labeling of a board, as label names, with its probability."""
    labelings = list(itertools.product(range(len(board.labels)), repeat=len(board.scores)))
    weights = np.exp([score(board.scores, board.clues, y, logits=True) for y in labelings])
    return [
        ([board.labels[label] for label in y], weight / weights.sum())
        for y, weight in zip(labelings, weights, strict=True)
        if weight > 0
    ]
