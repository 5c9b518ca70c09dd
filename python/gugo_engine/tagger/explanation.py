"""Why a board got its labels: each fragment's priors, its move, and the clues on it."""

import math
from collections.abc import Iterable, Sequence

from ..display.shown import Reason, Square
from ..engine.results import Labeling
from .boards import RuledBoard


class Explanation:
    """One board. `squares` are in the text's order, and `moves` in the order played."""

    def __init__(
        self,
        board: RuledBoard,
        labeling: Labeling,
        fired: Sequence[Reason],
        argmax_fired: Sequence[Reason],
    ) -> None:
        self.labeling = labeling
        self.classes = board.labels
        self.sequences = list(board.sequences)
        count = len(board.fragments)
        on_square = _by_square(fired, count)
        kept = set(fired)
        avoided = _by_square((r for r in argmax_fired if r.weight < 0 and r not in kept), count)
        move_of = {int(square): move for move, square in enumerate(labeling.order)}
        self.squares: list[Square] = []
        for i, (label, priors) in enumerate(zip(labeling.labels, board.priors, strict=True)):
            overturned = priors[label] < priors.max()
            self.squares.append(
                Square(
                    position=i,
                    text=board.fragments[i],
                    label=board.labels[label],
                    prior=float(priors[label]),
                    move=move_of[i],
                    clues=on_square[i],
                    argmax=board.labels[priors.argmax()] if overturned else None,
                    argmax_prior=float(priors.max()),
                    avoided=avoided[i] if overturned else [],
                )
            )

    @property
    def moves(self) -> list[Square]:
        return sorted(self.squares, key=lambda square: square.move)

    @property
    def overturned(self) -> list[Square]:
        """The squares where the search went against the priors."""
        return [square for square in self.squares if square.argmax is not None]

    def __repr__(self) -> str:
        return f"<Explanation of {len(self.squares)} fragments, {len(self.overturned)} overturned>"

    def _repr_html_(self) -> str:
        from ..display.notebook import explanation_html

        return explanation_html(self)


def _by_square(reasons: Iterable[Reason], count: int) -> list[list[Reason]]:
    """A clue that names no square, such as a count that falls short, concerns them all."""
    found: list[list[Reason]] = [[] for _ in range(count)]
    for reason in sorted(reasons, key=lambda r: -math.fabs(r.weight)):
        for square in dict.fromkeys(reason.squares) or range(count):
            found[square].append(reason)
    return found
