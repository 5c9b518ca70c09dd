"""The lowest probability at which what is accepted is shown to be right often enough.

Thresholds are tested from the top down, and testing stops at the first that fails, so that many
tests cost no more confidence than one (fixed-sequence testing; Angelopoulos et al. 2021, "Learn
then Test"). Where testing starts depends on the sample, so this assumes that a higher threshold
has no lower true precision. Documents are taken to be independent, and like those to come.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_float
from ..errors import InputError
from ..text.sequences import Fragments, Groups, as_sequences
from ..text.spans import Span
from .outcomes import LEVELS, Outcomes, checked_truths, document_numbers, outcomes
from .tagged import Tagged

# One error among the first few would end all testing, so it starts afresh at these shares of the
# ranking. Each start has its own share of the risk, and passes it on for as long as tests pass.
_STARTS = {0.0: 0.1, 0.125: 0.2, 0.25: 0.3, 0.5: 0.4}


@dataclass(frozen=True)
class Threshold:
    """Accept what has a probability of `value` or more; `inf` accepts nothing.

    `coverage` is the share of the labeled sequences, or of the spans found there, that it accepts.
    """

    value: float
    coverage: float


def threshold_of(
    tag: Callable[[list[list[str]], Groups], list[Tagged]],
    classes: Sequence[str],
    fragments: Fragments,
    labels: Iterable[Sequence[str | None]] | None,
    groups: Groups,
    spans: Iterable[Iterable[Span]] | None,
    precision: float,
    level: str,
    confidence: float,
) -> Threshold:
    """`Tagger.threshold`, for a model of these `classes` whose `tag` gives confidences."""
    precision = checked_share(precision, "precision")
    confidence = checked_share(confidence, "confidence")
    if level not in LEVELS:
        raise InputError(f"level: {level!r:.40} is not one of {', '.join(map(repr, LEVELS))}")
    sequences = as_sequences(fragments)
    truths = checked_truths(sequences, labels, spans, classes)
    owners = document_numbers(groups, len(sequences))
    results = tag(sequences, owners)
    if spans is None and any(s.parent is not None for each in results for s in each.spans or ()):
        cause = "labels show only the outer spans, so the threshold says nothing of those inside"
        warnings.warn(f"{cause}; give spans= to judge every depth", stacklevel=3)
    found = outcomes(results, truths, independent_units(owners))
    return pick(found[level], precision, confidence, level)


def independent_units(owners: Sequence[int]) -> Sequence[int]:
    """Each sequence's document. Data that is one document shows nothing of how documents differ."""
    if len(owners) < 2 or len(set(owners)) > 1:
        return owners
    warnings.warn(
        "all sequences are in one document, so they are taken to be independent, and the "
        "threshold holds only for more text like that document",
        stacklevel=4,
    )
    return range(len(owners))


def checked_share(value: Any, name: str) -> float:
    share = as_float(value, name)
    if not 0 < share < 1:
        mend = "; no amount of data can show certainty" if share == 1 else ", such as 0.95"
        raise InputError(f"{name}: {value!r:.40} is not above 0 and below 1{mend}")
    return share


def pick(found: Outcomes, precision: float, confidence: float, level: str) -> Threshold:
    """`level` names what was judged, for the warnings."""
    order = np.argsort(-found.probabilities, kind="stable")
    ranked, right, owners = found[0][order], found[1][order], found[2][order]
    if not len(ranked):
        return _none(f"no {level} can be judged, since none was found or labels are unknown")
    evidence, risk = _Evidence.of(right, owners, precision), 1 - confidence
    ends = np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True))  # Ties stay together.
    p_values = evidence.p_values()[ends]
    hopes = _Evidence.of(np.ones_like(right), owners, precision).p_values()[ends]
    released = sum(share * (ends + 1 > start * len(ranked)) for start, share in _STARTS.items())
    last, lost = None, 0.0
    for end, p_value, hope, total in zip(
        ends, p_values, hopes, risk * np.asarray(released), strict=True
    ):
        if p_value <= total - lost:
            last = end
        elif hope <= total - lost:  # A test that could not pass with no error at all is not made.
            lost = total
    if last is not None:
        return Threshold(float(ranked[last]), float((last + 1) / len(ranked)))
    return _none(_shortfall(found, evidence, ends, precision, confidence, level))


class _Evidence(NamedTuple):
    """What the first k ranked items show, for each k.

    A document with `a` items accepted and `r` of them right has the surplus r - precision * a, and
    the precision holds if the expected surplus is not negative. Gaffke's (2005) test adds one
    document that is wholly wrong and as large as any, gives each document an exponential weight,
    and takes the chance that the weighted surplus is negative as its p-value. Here the weighted
    sums of gains and of losses are each taken to be gamma distributed, with their true mean and
    variance. That is exact if gains are of one size and losses too: with one item a document, the
    p-value is the binomial tail.
    """

    gains: NDArray[np.float64]  # (2, n): the sum of the positive surpluses, and of their squares.
    losses: NDArray[np.float64]  # The same for the negative ones.
    worst: NDArray[np.float64]  # The added document's loss.

    @classmethod
    def of(
        cls, right: NDArray[np.bool_], owners: NDArray[np.int64], precision: float
    ) -> "_Evidence":
        sizes = _running(np.ones(len(right)), owners)
        rights = _running(right.astype(float), owners)
        after, before = rights - precision * sizes, rights - right - precision * (sizes - 1)
        gains, losses = (
            np.cumsum([new - old, new**2 - old**2], axis=1)
            for new, old in (np.maximum([after, before], 0), -np.minimum([after, before], 0))
        )
        return cls(gains, losses, precision * np.maximum.accumulate(sizes))

    def p_values(self, copies: float = 1.0) -> NDArray[np.float64]:
        """With `copies`, what that many times the documents would show."""
        from scipy.special import betainc  # Slow to import, and tagging does without it.

        gain, gain_squares = copies * np.maximum(self.gains, 1e-9)
        loss, loss_squares = copies * self.losses + [self.worst, self.worst**2]
        gain_scale, loss_scale = gain_squares / gain, loss_squares / loss
        edge = loss_scale / (gain_scale + loss_scale)
        return np.asarray(betainc(gain / gain_scale, loss / loss_scale, edge))


def _running(values: NDArray[np.float64], owners: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each value plus the earlier ones of its owner."""
    order = np.argsort(owners, kind="stable")
    sums, firsts = values[order].cumsum(), np.searchsorted(owners[order], owners[order])
    running = np.empty(len(values))
    running[order] = sums - (sums - values[order])[firsts]
    return running


def _shortfall(
    found: Outcomes,
    evidence: _Evidence,
    ends: NDArray[np.int64],
    precision: float,
    confidence: float,
    level: str,
) -> str:
    right, count, risk = found.right, len(np.unique(found.documents)), 1 - confidence
    grouped = count < len(right)
    unit = "documents" if grouped else f"{level}s"
    given = f"{len(right):,} {level}s" + f" in {count:,} documents" * grouped
    cause = f"{given} cannot show a precision of {precision:g} at a confidence of {confidence:g}"
    least = math.ceil(math.log(risk) / math.log(precision))
    if right.all() and not grouped:
        return f"{cause}. That takes {least:,} with no error, so label {least - count:,} more"
    for copies in np.geomspace(1.25, 1e6, 60):
        if evidence.p_values(copies)[ends].min() <= risk:
            more = max(math.ceil((copies - 1) * count), least - count)
            return f"{cause}. At this rate of errors, it takes roughly {more:,} more {unit}"
    best = found.curve()[1].max()
    return (
        f"{cause}. No threshold does better than {best:.3g} on them, so ask for less or improve "
        f"the model; even with no error it takes {least:,} {unit}"
    )


def _none(reason: str) -> Threshold:
    warnings.warn(f"nothing is accepted: {reason}", stacklevel=5)
    return Threshold(math.inf, 0.0)
