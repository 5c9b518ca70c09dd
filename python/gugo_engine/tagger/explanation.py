"""Why a board got its labels: each fragment's priors, its move, and the clues on it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import Board
from ..display.shown import Reason, Square
from ..engine import Engine, explain, score
from ..engine.results import Labeling
from ..text.document import Batch, Document, ranges_of
from .decoding import Decoder, succeeded
from .pipeline import Pipeline
from .span_checks import CheckedBoard

if TYPE_CHECKING:
    from ..learn.stage import Stage

BASELINES = ("priors", "chain")
_TIE = 1e-6  # Scores this close count as equal, as they do for `Labeling.optimal`.


class Reasons(NamedTuple):
    """What a labeling triggers: the chain's own clues, and the rules and long-range clues."""

    chain: list[Reason]
    beyond: list[Reason]


class Explanation:
    """One board. `squares` are in the text's order, and `moves` in the order played.

    `against` is what the labels are set beside: the "priors", or the model's "chain", which is
    its best labeling with no rule and no long-range clue. `argmax_fired` is what that triggers.
    Where spans nest, the squares show the outer layer, and `nested_spans` has every depth.
    """

    nested_spans: Sequence[tuple[int, int, str]] = ()

    def __init__(
        self,
        board: Board,
        classes: tuple[str, ...],
        labeling: Labeling,
        fired: Sequence[Reason],
        argmax_fired: Sequence[Reason],
        chain: NDArray[np.int64] | None = None,
    ) -> None:
        self.labeling = labeling
        self.classes = classes
        self.sequences = list(board.document.indices)
        self.against = "priors" if chain is None else "chain"
        count = len(board.document.fragments)
        on_square = _by_square(fired, count)
        kept = set(fired)
        avoided = _by_square((r for r in argmax_fired if r.weight < 0 and r not in kept), count)
        move_of = {int(square): move for move, square in enumerate(labeling.order)}
        self.squares: list[Square] = []
        for i, (label, priors) in enumerate(
            zip(labeling.labels, board.probabilities(), strict=True)
        ):
            rival = priors.argmax() if chain is None else chain[i]
            overturned = priors[label] < priors[rival] if chain is None else label != rival
            self.squares.append(
                Square(
                    position=i,
                    text=board.document.fragments[i],
                    label=classes[label],
                    prior=float(priors[label]),
                    move=move_of[i],
                    clues=on_square[i],
                    argmax=classes[rival] if overturned else None,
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


class _Parts(NamedTuple):
    """One document's share of a batch's `Scored`."""

    parts: list[Board]
    links: list[tuple["Stage", Clues]]


def explained(decoder: Decoder, batch: Batch, against: str | None) -> Iterator[Explanation]:
    """With `against` None, the baseline is the priors unless they are flat and so say nothing."""
    scored = decoder.pipeline.scored(batch)
    boards = decoder.pipeline.boards(batch, scored)
    labelings = succeeded(decoder.labelings(boards))
    for k, (first, last) in enumerate(ranges_of(document.parts for document in batch)):
        own = _Parts(scored.parts[first:last], [(stage, each[k]) for stage, each in scored.links])
        explanation = _explanation(decoder.pipeline, own, boards[k], labelings[k], against)
        explanation.nested_spans = _nested_spans(decoder, batch[k], labelings[k].labels.tolist())
        yield explanation


def _nested_spans(
    decoder: Decoder, document: Document, labels: list[int]
) -> list[tuple[int, int, str]]:
    if decoder.inner is None:
        return []
    rows = (row for _, row in document.split(labels))
    outer = list(map(decoder.pipeline.describe, document.sequences, rows, document.raws))
    tagged = succeeded(decoder.inner.added(outer, document.raws, decoder, False))
    return [
        (first + span.start, first + span.stop, span.type)
        for (first, _), each in zip(document.ranges(), tagged, strict=True)
        for span in each.spans or ()
    ]


def _explanation(
    pipeline: Pipeline, scored: _Parts, board: Board, labeling: Labeling, against: str | None
) -> Explanation:
    def reasons(labels: NDArray[np.int64]) -> Reasons:
        return _reasons(pipeline, scored, board, labels.tolist())

    chain, beyond = reasons(labeling.labels)
    found = board, pipeline.labels, labeling, chain + beyond
    flat = not any(np.ptp(part.probabilities(), axis=1).any() for part in scored.parts)
    if (against or ("chain" if flat else "priors")) == "priors":
        rival = reasons(board.probabilities().argmax(axis=1))
        return Explanation(*found, rival.chain + rival.beyond)
    baseline = _chain_labels(board.document, scored, labeling.labels)
    explanation = Explanation(*found, reasons(baseline).beyond, baseline)
    causes = set(beyond)
    for square in explanation.overturned:  # Only these can have changed a label, so they lead.
        square.clues.sort(key=lambda reason: reason not in causes)
    return explanation


def _reasons(pipeline: Pipeline, scored: _Parts, board: Board, labels: list[int]) -> Reasons:
    document, widening = board.document, pipeline.widening
    own = labels if widening is None else widening.narrowed(labels)
    found = Reasons([], [])
    for part, (start, stop) in zip(document.parts, document.part_ranges(), strict=True):
        if stop > start:
            _add_reasons(found, pipeline, part, own[start:stop], start)
    for stage, links in scored.links:
        found.beyond.extend(Reason(*f) for f in stage.fired_links(document.fragments, links, own))
    if widening is not None and widening.outside is None:
        added = {square for square, label in enumerate(labels) if label != own[square]}
        found = Reasons(*([r for r in each if added.isdisjoint(r.squares)] for each in found))
    found.beyond.extend(
        Reason(f"rule: {rule.name}", tuple(term.squares), term.weight)
        for rule in pipeline.rules
        for term in explain(board.scores, pipeline.rule_clues(rule, document), labels, logits=True)
        if term.clue is not None
    )
    found.beyond.extend(
        CheckedBoard(board, pipeline.checked_rules, pipeline.labels).reasons(labels)
    )
    return found


def _add_reasons(
    found: Reasons, pipeline: Pipeline, fragments: Sequence[str], labels: list[int], start: int
) -> None:
    """Those of one part of a document, which begins at its square `start`."""

    def moved(reason: Reason) -> Reason:
        return Reason(reason.text, tuple(start + at for at in reason.squares), reason.weight)

    for reason in pipeline.scorer.reasons(fragments, labels):
        adjacent = reason.squares and max(reason.squares) - min(reason.squares) < 2
        (found.chain if adjacent else found.beyond).append(moved(reason))
    for stage in pipeline.learned:
        own = found.chain if stage.fits_chain else found.beyond
        own.extend(moved(Reason(*fired)) for fired in stage.fired(labels))


def _chain_labels(
    document: Document, scored: _Parts, played: NDArray[np.int64]
) -> NDArray[np.int64]:
    """The chain's best labeling of each part; the one `played`, where that is as good."""
    found = played.copy()
    for part, (start, stop) in zip(scored.parts, document.part_ranges(), strict=True):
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
