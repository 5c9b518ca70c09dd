"""Boards for the anystyle test citations, and the grammar and rules that they are decoded under."""

import itertools
import json
import pickle
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gugo_engine import Boundary, Clues, Emission, Labeler, Rules, Scheme, Transition
from gugo_engine.text.spans import spans

Array = NDArray[np.float64]

# Each step is a choice of fields, and how often one of them occurs there. It names 17 fields.
STEPS = [
    ("citation-number", "?"),
    ("author editor", "?"),
    ("date", "?"),
    ("title", ""),
    ("edition translator genre", "*"),
    ("editor", "?"),
    ("journal container-title", "?"),
    ("editor collection-title", "?"),
    ("volume pages date location publisher", "*"),
    ("note url doi", "*"),
]
PATTERN = " ".join(
    f"({' | '.join(f'<{field}>' for field in fields.split())}){repeat}" for fields, repeat in STEPS
)


@dataclass(frozen=True)
class Citations:
    """A first-order chain: `scores` (n, C) for each board, and tables that all share."""

    labels: list[str]
    words: list[list[str]]
    scores: list[Array]
    transitions: Array
    start: Array
    end: Array
    training_fields: list[list[str]]

    def chain(self) -> Clues:
        return Clues([Transition(self.transitions), Boundary(self.start, self.end)], self.labels)

    def twenty_rules(self) -> Rules:
        """Ten orders and ten exclusions: the commonest that 98% of training citations obey."""
        ordered = Counter(
            pair for row in self.training_fields for pair in {*itertools.combinations(row, 2)}
        )
        common = Counter(field for row in self.training_fields for field in sorted(set(row)))
        pairs = sorted(
            itertools.permutations(sorted(common), 2), key=lambda p: -common[p[0]] * common[p[1]]
        )
        slack = 0.02 * len(self.training_fields)
        before = [(a, b) for a, b in pairs if ordered[a, b] > slack >= ordered[b, a]]
        apart = [(a, b) for a, b in pairs if a < b and ordered[a, b] + ordered[b, a] <= slack]
        return Rules.parse(
            "".join(f"[[before]]\nfirst = '{a}'\nthen = '{b}'\n" for a, b in before[:10])
            + "".join(f"[[excludes]]\nlabels = ['{a}', '{b}']\n" for a, b in apart[:10])
        )


def load(folder: Path, cache: Path) -> Citations:
    if not cache.exists():
        cache.parent.mkdir(parents=True, exist_ok=True)
        cache.write_bytes(pickle.dumps(_trained(folder)))
    citations: Citations = pickle.loads(cache.read_bytes())
    return citations


def _split(path: Path) -> tuple[list[list[str]], list[list[str]]]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return [row["fragments"] for row in rows], [row["labels"] for row in rows]


def _trained(folder: Path) -> Citations:
    """A Labeler's scores and its tables on adjacent labels; its other clues are left out."""
    fragments, gold = _split(folder / "train.jsonl")
    model = Labeler(encoder=None).fit(fragments, gold)
    labels, words = list(map(str, model.classes_)), _split(folder / "test.jsonl")[0]
    boards = model.sequence_boards(words)
    transitions, start, end = Scheme("iob2").tables(labels)
    for clue in boards[0].clues.chain().items:
        if isinstance(clue, Transition) and clue.table.shape == transitions.shape:
            transitions = transitions + clue.table
        elif isinstance(clue, Boundary):
            start = start + (0 if clue.start is None else clue.start)
            end = end + (0 if clue.end is None else clue.end)
    scores = [
        np.array(board.scores, np.float64)
        + sum(clue.table for clue in board.clues.items if isinstance(clue, Emission))
        for board in boards
    ]
    fields = [[kind for *_, kind in spans(row)] for row in gold]
    return Citations(labels, words, scores, transitions, start, end, fields)
