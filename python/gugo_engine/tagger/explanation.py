"""Why a board got its labels: each fragment's priors, its move, and the clues on it."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..display.shown import Reason, Square
from ..engine import Engine, score
from ..engine.results import Labeling
from .boards import RuledBoard
from .decoding import Labels

__all__ = ["Explanation", "Reason", "Square"]

BASELINES = ("priors", "chain")
_TIE = 1e-6  # Scores this close count as equal, as they do for `Labeling.optimal`.


class Reasons(NamedTuple):
    """What a labeling triggers: the chain's own clues, and the rules and long-range clues."""

    near: list[Reason]
    far: list[Reason]


class Explanation:
    """One board. `squares` are in the text's order, and `moves` in the order played.

    `against` is what the labels are set beside: the "priors", or the model's "chain", which is
    its best labeling with no rule and no long-range clue. `argmax_fired` is what that triggers.
    """

    def __init__(
        self,
        board: RuledBoard,
        labeling: Labeling,
        fired: Sequence[Reason],
        argmax_fired: Sequence[Reason],
        chain: Labels | None = None,
    ) -> None:
        self.labeling = labeling
        self.classes = board.labels
        self.sequences = list(board.sequences)
        self.against = "priors" if chain is None else "chain"
        count = len(board.fragments)
        on_square = _by_square(fired, count)
        kept = set(fired)
        avoided = _by_square((r for r in argmax_fired if r.weight < 0 and r not in kept), count)
        move_of = {int(square): move for move, square in enumerate(labeling.order)}
        self.squares: list[Square] = []
        for i, (label, priors) in enumerate(zip(labeling.labels, board.priors, strict=True)):
            rival = priors.argmax() if chain is None else chain[i]
            overturned = priors[label] < priors[rival] if chain is None else label != rival
            self.squares.append(
                Square(
                    position=i,
                    text=board.fragments[i],
                    label=board.labels[label],
                    prior=float(priors[label]),
                    move=move_of[i],
                    clues=on_square[i],
                    argmax=board.labels[rival] if overturned else None,
                    argmax_prior=float(priors[rival]),
                    avoided=avoided[i] if overturned else [],
                    against=self.against,
                )
            )

    @property
    def moves(self) -> list[Square]:
        return sorted(self.squares, key=lambda square: square.move)

    @property
    def overturned(self) -> list[Square]:
        """The squares where the search went against the priors, or against the chain."""
        return [square for square in self.squares if square.argmax is not None]

    def __repr__(self) -> str:
        return f"<Explanation of {len(self.squares)} fragments, {len(self.overturned)} overturned>"

    def _repr_html_(self) -> str:
        from ..display.notebook import explanation_html

        return explanation_html(self)


def explained(
    board: RuledBoard,
    labeling: Labeling,
    reasons: Callable[[list[int]], Reasons],
    against: str | None,
) -> Explanation:
    """With `against` None, the baseline is the priors unless they are flat and so say nothing."""
    near, far = reasons(labeling.labels.tolist())
    flat = not any(np.ptp(part.priors, axis=1).any() for part in board.parts)
    if (against or ("chain" if flat else "priors")) == "priors":
        rival = reasons(board.priors.argmax(axis=1).tolist())
        return Explanation(board, labeling, near + far, rival.near + rival.far)
    chain = _chain_labels(board, labeling.labels)
    explanation = Explanation(board, labeling, near + far, reasons(chain.tolist()).far, chain)
    causes = set(far)
    for square in explanation.overturned:  # Only these can have changed a label, so they lead.
        square.clues.sort(key=lambda reason: reason not in causes)
    return explanation


def _chain_labels(board: RuledBoard, played: Labels) -> Labels:
    """The chain's best labeling of each part; the one `played`, where that is as good."""
    found = played.copy()
    for part, (start, stop) in zip(board.parts, board.part_ranges(), strict=True):
        clues, labels = part.clues.chain(), played[start:stop]
        best = Engine().label(part.scores, clues, logits=True)
        known = (labels < part.scores.shape[1]).all()
        if not known or score(part.scores, clues, labels, logits=True) < best.score - _TIE:
            found[start:stop] = best.labels
    return found


def _by_square(reasons: Iterable[Reason], count: int) -> list[list[Reason]]:
    """A clue that names no square, such as a count that falls short, concerns them all."""
    found: list[list[Reason]] = [[] for _ in range(count)]
    for reason in sorted(reasons, key=lambda r: -math.fabs(r.weight)):
        for square in dict.fromkeys(reason.squares) or range(count):
            found[square].append(reason)
    return found
