"""What a `Tagger` holds to turn fragments into scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..clues import Boundary, Clues, Transition
from ..clues.board import Board, Boards
from ..display.shown import Reason
from ..engine import explain
from ..errors import InputError
from ..text.spans import SCHEMES, SpanLabels, bans, prefix_of, scheme_name, span_labels, type_of

Sequences = Sequence[Sequence[str]]

# For each scheme that shares its label names with another: the prefix that it wants at a span's
# edge, the other's prefix there, and 1 where that edge is the start or -1 where it is the end.
_EDGES = {
    "iob2": ("B", "I", 1),
    "iob1": ("I", "B", 1),
    "ioe2": ("E", "I", -1),
    "ioe1": ("I", "E", -1),
}
_HARDLY_CONSIDERED = np.log(0.1)  # Of the label that the model prefers.


class Scorer(ABC):
    """Scores each fragment's `labels`, whose spans follow `scheme`.

    `span_marks` say what each label means to a span, such as B-PER. They are None where the labels
    are whole classes.
    """

    hub_commit: str | None = None  # Of the weights, where they came from the hub.

    def __init__(self, labels: Sequence[str], scheme: str | None) -> None:
        self.labels, self.scheme = tuple(labels), scheme
        known = span_labels(self.labels)
        self.span_marks: Sequence[str] | None = known.marks if known.marked else None

    @abstractmethod
    def boards(self, sequences: Sequences) -> Sequence[Board]:
        """A new board for each sequence, an empty one included. Its clues name the labels."""

    @abstractmethod
    def reasons(self, fragments: Sequence[str], labels: list[int]) -> list[Reason]:
        """In words, the scorer's own clues that `labels` trigger on one sequence."""

    def _broken_bans(self, scheme_bans: Clues, labels: list[int]) -> list[Reason]:
        flat = np.zeros((len(labels), len(self.labels)))
        return [
            Reason(f"not a valid {self.scheme} span", tuple(term.squares), term.weight)
            for term in explain(flat, scheme_bans, labels, logits=True)
            if term.clue is not None and term.weight
        ]


class LogitScorer(Scorer):
    """Scores from outside, such as a network's. The only clues are the bans of the scheme.

    `logits` gives an `(n, C)` array for each sequence. `scheme` may be "none", for whole classes.
    Where it is `guessed`, a span that the model clearly spells in the sister scheme is kept.
    """

    def __init__(
        self,
        logits: Callable[[Sequences], Iterable[NDArray[np.floating]]],
        labels: Sequence[str],
        scheme: str,
        guessed: bool = False,
    ) -> None:
        super().__init__(labels, None if scheme == "none" else scheme)
        known = span_labels(self.labels)
        self.guessed = guessed and scheme in _EDGES
        self._logits, self._bans = logits, Clues(_bans(scheme, known), self.labels)
        if scheme == "io":
            self.span_marks = [
                mark if mark == "O" else f"I-{type_of(mark)}" for mark in known.marks
            ]

    def boards(self, sequences: Sequences) -> Boards:
        logits = [np.empty((0, len(self.labels))), *self._logits(sequences)]
        starts, scores = [*accumulate(map(len, logits))], np.concatenate(logits)
        scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
        priors = np.exp(scores)
        if self.guessed:
            self._respell(scores, starts)
        clues = self._bans + own if (own := self.own_clues()) else self._bans
        return Boards(scores, starts, clues, priors)

    def own_clues(self) -> Clues | None:
        """Any that come with the model."""
        return None

    def reasons(self, fragments: Sequence[str], labels: list[int]) -> list[Reason]:
        flat = np.zeros((len(labels), len(self.labels)))
        return self._broken_bans(self._bans, labels) + [
            Reason(f"the model's CRF on {', then '.join(names)}", tuple(term.squares), term.weight)
            for term in explain(flat, self.own_clues(), labels, logits=True)
            if term.clue is not None and term.weight
            for names in [[self.labels[labels[square]] for square in term.squares]]
        ]

    def _respell(self, scores: NDArray[np.floating], starts: list[int]) -> None:
        """Lets the sister scheme's spelling of a span's edge count for this one's, in place.

        Take IOB2. Where I-X follows no X, and B-X is hardly considered on that word or the one
        before, the model may be speaking IOB1, so B-X gains the probability of I-X. Where B-X is
        considered, the model has slipped, and the bans are left to choose the mend.
        """
        wanted, other, step = _EDGES[self.scheme or ""]
        known, rows = span_labels(self.labels), scores[::step]
        first = np.isin(
            np.arange(len(rows)), starts if step == 1 else starts[-1] - np.array(starts)
        )
        before = np.where(first[:, None], -np.inf, np.roll(rows, 1, axis=0))
        types_before = np.where(first, -1, known.types[before.argmax(axis=1)])
        for given, mark in enumerate(known.marks):
            if prefix_of(mark) == other and wanted + mark[1:] in known.marks:
                column = known.marks.index(wanted + mark[1:])
                considered = np.maximum(rows[:, column], before[:, column])
                at = types_before != known.types[given]
                at &= considered < rows[:, given] + _HARDLY_CONSIDERED
                rows[at, column] = np.logaddexp(rows[at, column], rows[at, given])


def checked_scheme(scheme: str | None) -> str | None:
    return scheme if scheme in (None, "none") else scheme_name(scheme)


def scheme_of_names(labels: Sequence[str]) -> str:
    """The scheme that these label names suggest. Where they fit versions 1 and 2 alike, it is 2."""
    known = span_labels(tuple(labels))
    if not known.marked:
        return "io" if "O" in known.labels else "none"
    prefixes = set(map(prefix_of, known.marks))
    prefixes.discard("")
    if not (prefixes <= {"B", "I"} or prefixes <= {"I", "E"}):
        fitting = (s for s in ("iobs", "iobe", "bioes", "bilou") if prefixes <= {*SCHEMES[s].used})
        return next(fitting, "none")
    edge, family = ("E", "ioe") if "E" in prefixes else ("B", "iob")
    if edge not in prefixes:
        return "io"
    # Version 1 marks an edge only where two spans touch, so some of its types may lack the label.
    lacking = any(mark[0] == "I" and edge + mark[1:] not in known.marks for mark in known.marks)
    return family + ("1" if lacking else "2")


def _bans(scheme: str, known: SpanLabels) -> list[Transition | Boundary]:
    """The scheme's bans. Leftovers of training, such as `[PAD]` or `X`, stand outside spans."""
    if scheme in ("io", "none"):
        return []
    if not known.marked:
        raise InputError(
            f"scheme: {scheme} needs labels such as B-PER; give --label-names (labels=)"
        )
    if unfit := [m for m in known.marks if m != "O" and prefix_of(m) not in SCHEMES[scheme].used]:
        raise InputError(f"scheme: {scheme} has no label such as {unfit[0]!r}; choose another")
    between, start, end = (np.where(banned, -np.inf, 0.0) for banned in bans(known.marks, scheme))
    return [Transition(between), Boundary(start, end)]
