"""Weighs the families of `relations` so that the right one of a board's best labelings wins.

With s(y) a labeling's score on its board and f(y) its surprise in each family, this maximises

    sum over boards of  log sum[y in best] exp(s(y) + w . f(y)) - log sum[y] exp(s(y) + w . f(y))

where y runs over the board's `top_k`, and `best` are those with the fewest errors (Charniak and
Johnson 2005). Gold is never added to a list that lacks it: its low score would inflate w.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...text.spans import SpanLabels
from .evidence import ENGINE, Document, Example, Judge, decode
from .openings import Events, Floats, Ints, Labelings
from .relations import FAMILIES, Relations, Tally

_FOLDS = 5
_CANDIDATES = 40  # 10 lose 0.1 F1, and 100 add nothing.
_MOST_RANKED = 40_000  # Fragments: ample for seven weights.
_PENALTY = 1.0
_LEAST_WORTH = 2.0  # The log-likelihood that a family must add; by chance it adds 0.5 or less.


@dataclass(frozen=True)
class _Lists:
    """Candidates, a board's side by side. `features` has `FAMILIES`, then the number of spans."""

    boards: Ints
    scores: Floats
    features: Floats
    best: NDArray[np.bool_]
    weights: Floats

    def take(self, kept: NDArray[np.bool_]) -> "_Lists":
        return _Lists(*(column[kept] for column in vars(self).values()))

    def fit(self, families: Sequence[str]) -> tuple[dict[str, float], float, float]:
        """The strength of each family, the bonus for opening a span, and the loss."""
        from scipy import optimize  # Slow to import, and labeling never needs it.

        if not len(self.boards):
            return {}, 0.0, 0.0
        features = self.features[:, [*map(list(FAMILIES).index, families), -1]]
        is_first = np.diff(self.boards, prepend=-1) != 0
        firsts, owners = np.flatnonzero(is_first), is_first.cumsum() - 1

        def log_sums(scores: Floats) -> tuple[Floats, Floats]:
            tops = np.maximum.reduceat(scores, firsts)
            shares = np.exp(scores - tops[owners])
            sums = np.add.reduceat(shares, firsts)
            return tops + np.log(sums), shares / sums[owners]

        def loss(w: Floats) -> tuple[float, Floats]:
            scores = self.scores + features @ w
            (of_all, p), (of_best, q) = map(
                log_sums, (scores, np.where(self.best, scores, -np.inf))
            )
            value = self.weights[firsts] @ (of_all - of_best) + _PENALTY * (w @ w) / 2
            return float(value), (self.weights * (p - q)) @ features + _PENALTY * w

        bounds = [(0.0, None)] * len(families) + [(None, None)]
        found = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-5)
        *strengths, opening = found.x.tolist()
        return dict(zip(families, strengths, strict=True)), opening, float(found.fun)


def fit_relations(
    documents: Sequence[Document], meaning: SpanLabels
) -> tuple[Relations, list[Document]] | None:
    """The clues, and the documents with clues that were fitted without them; None if useless."""
    examples = [part for document in documents for part in document.parts]
    sizes = [len(document.parts) for document in documents]
    # Where documents are too few to deal out, their sequences are.
    units = np.repeat(np.arange(len(sizes)), sizes) if len(sizes) >= 2 * _FOLDS else None
    folds = (np.arange(len(examples)) if units is None else units) % _FOLDS

    def tally(kept: NDArray[np.bool_]) -> Tally:
        return Tally(Labelings([examples[i].gold for i in np.flatnonzero(kept)], meaning))

    tallies = [tally(folds != fold) for fold in range(_FOLDS)]
    ranked = np.cumsum([0, *(len(example.gold) for example in examples[:-1])]) < _MOST_RANKED
    blocks = [
        _candidates(examples, members, meaning, tallies[fold])
        for fold in range(_FOLDS)
        if len(members := np.flatnonzero(ranked & (folds == fold)))
    ]
    lists = _Lists(*map(np.concatenate, zip(*(vars(b).values() for b in blocks), strict=True)))
    families = _useful(lists)
    if not families:
        return None

    clues = [
        Relations.of(meaning, tally, *lists.take(folds[lists.boards] != k).fit(families)[:2]).clue
        for k, tally in enumerate(tallies)
    ]
    tried = [example.beside(clues[fold]) for example, fold in zip(examples, folds, strict=True)]
    results = decode((e.board.scores for e in tried), (e.board.clues for e in tried))
    judged = documents if units is not None else [Document([example]) for example in examples]
    if not Judge(judged, meaning).approves([result.labels for result in results], results):
        return None
    rest = iter(tried)
    return (
        Relations.of(meaning, tally(folds >= 0), *lists.fit(families)[:2]),
        [Document([next(rest) for _ in range(size)]) for size in sizes],
    )


def _candidates(
    examples: Sequence[Example], members: Ints, meaning: SpanLabels, tally: Tally
) -> _Lists:
    """`tally` must not count these members' gold, or nothing in it would ever be a surprise."""
    chosen = [examples[i] for i in members]
    lists = [
        ENGINE.top_k(e.board.scores, e.board.clues, k=_CANDIDATES, logits=True) for e in chosen
    ]
    sizes = np.array([len(each) for each in lists])
    owners = np.repeat(np.arange(len(chosen)), sizes)
    candidates = Labelings([result.labels for each in lists for result in each], meaning)
    errors = candidates.match(Labelings([e.gold for e in chosen], meaning), owners).errors
    events = Events(candidates)
    features = [events.score(FAMILIES[name], tally.surprises[name]) for name in FAMILIES]
    return _Lists(
        boards=members[owners],
        scores=np.array([result.score for each in lists for result in each]),
        features=np.stack([*features, events.span_counts], axis=1),
        best=errors == np.minimum.reduceat(errors, sizes.cumsum() - sizes)[owners],
        weights=np.array([example.weight for example in chosen])[owners],
    )


def _useful(lists: _Lists) -> list[str]:
    """Drops each family that the others can do without, those dearest to search first."""
    kept = list(FAMILIES)
    loss = lists.fit(kept)[2]
    for family in reversed(FAMILIES):
        others = [name for name in kept if name != family]
        if (without := lists.fit(others)[2]) < loss + _LEAST_WORTH:
            kept, loss = others, without
    return kept
