"""`Tagger`: a scorer, what was learned on top of it, and rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_int
from ..clues.board import Board, Boards
from ..engine import Engine
from ..errors import GugoError, InputError, ModelError
from ..rules import RulesLike, as_rules
from ..text.document import Batch
from ..text.sequences import Fragments, Groups, as_sequences
from .decoding import Decoder, succeeded
from .pipeline import Inputs, Pipeline, cut_inputs
from .probabilities import label_probabilities
from .results import tagged_batch, tagged_sequences
from .scorer import Scorer
from .tagged import Tagged

if TYPE_CHECKING:
    from ..learn.stage import Stage
    from ..rules.collection import Rules
    from .explanation import Explanation
    from .inner import InnerLayers, InnerModel
    from .threshold import Threshold
    from .tuner import TuningReport

Search = Engine | str | None

ENGINES: dict[str, Callable[..., Engine]] = {
    "default": Engine,
    "paper": Engine.paper,
    "vanilla": Engine.vanilla,
}
SEARCHES = (*ENGINES, "viterbi", "argmax")
CHECK_BUDGET = 1000


class Tagger:
    """Labels text. `Labeler`, `PretrainedTagger` and `FunctionTagger` each give it a scorer.

    In every method, `groups` names each sequence's document, `rules` are applied on top of the
    model's own, and `search` is an `Engine` or one of `SEARCHES`. An error of the engine's has
    the indices of its board's sequences as `sequences`.
    """

    classes_: list[str]
    scheme_: str | None
    seed = 0
    rules: RulesLike = None
    cut_: str = "punctuation"  # How raw text is cut into words: one of `text.words.CUTS`.
    tuning_report_: TuningReport | None = None
    _scorer: Scorer
    _fitted: tuple[Stage, ...] = ()  # By `fit`.
    _tuned: tuple[Stage, ...] = ()  # By `tune`.
    _inner: InnerModel | None = None  # Where spans nest.
    _last_decoder: tuple[object, object, Decoder] | None = None  # With what it was made for.

    def __init__(self, scorer: Scorer, rules: RulesLike = None) -> None:
        self.rules = as_rules(rules)
        if self.rules is not None:
            self.rules.check(scorer.labels)
        self._hold(scorer)

    def predict(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[list[str]]:
        """A label for each fragment of each sequence."""
        decoder, sequences = self._decoder(rules, search), as_sequences(fragments)
        found: list[Any] = [None] * len(sequences)
        for batch in decoder.pipeline.batches(sequences, groups):
            labels = decoder.labels(decoder.pipeline.boards(batch)).checked()
            batch.place(batch.split(decoder.pipeline.names[labels].tolist()), found)
        return found

    def predict_proba(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[NDArray[np.float64]]:
        """Each sequence's `(n, C)` marginals: of `classes_`, then of labels that rules add."""
        decoder, sequences = self._decoder(rules, search), as_sequences(fragments)
        found: list[Any] = [None] * len(sequences)
        for batch in decoder.pipeline.batches(sequences, groups):
            table = label_probabilities(decoder, batch, decoder.pipeline.boards(batch))
            batch.place(batch.split(table), found)
        return found

    @overload
    def tag(
        self,
        inputs: Inputs,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
        confidence: bool = False,
        n_best: int | None = None,
        check: Callable[[Tagged], object] | None = None,
        check_budget: int = CHECK_BUDGET,
        errors: Literal["raise"] = "raise",
    ) -> list[Tagged]: ...

    @overload
    def tag(
        self,
        inputs: Inputs,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
        confidence: bool = False,
        n_best: int | None = None,
        check: Callable[[Tagged], object] | None = None,
        check_budget: int = CHECK_BUDGET,
        errors: Literal["return"],
    ) -> list[Tagged | GugoError]: ...

    def tag(
        self,
        inputs: Inputs,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
        confidence: bool = False,
        n_best: int | None = None,
        check: Callable[[Tagged], object] | None = None,
        check_budget: int = CHECK_BUDGET,
        errors: str = "raise",
    ) -> list[Any]:
        """Labels and spans for each input: a list of fragments, or raw text to cut into words.

        A fragment's confidence is the probability of its label, and a span's that of exactly this
        span. `n_best` adds that many labelings, with their probabilities. `errors="return"` puts
        a failed board's exception in the place of each of its sequences.

        With `check`, a result is the best labeling for which that function is true. If none of the
        first `check_budget` is, it is the best of all, and its `check_passed` is False.
        """
        decoder = self._decoder(rules, search)
        n_best = None if n_best is None else as_int(n_best, "n_best", 1)
        _check_choice("errors", errors, ("raise", "return"))
        sequences, raws = cut_inputs(inputs, self.cut_, decoder.pipeline.rule_sets)
        if check is None:
            found = tagged_sequences(decoder, sequences, raws, groups, confidence, n_best)
        elif callable(check):
            from .record_check import RecordCheck

            record = RecordCheck(decoder, check, as_int(check_budget, "check_budget", 1))
            found = record.tagged_sequences(sequences, raws, groups, confidence, n_best)
        else:
            raise InputError(f"check: {check!r:.40} is not a function of a Tagged")
        if decoder.inner is not None:
            found = decoder.inner.added(found, raws, decoder, confidence)
        return succeeded(found) if errors == "raise" else found

    def explain(
        self,
        inputs: Inputs,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
        against: str | None = None,
    ) -> list[Explanation]:
        """Why each board of `boards` got its labels. `inputs` are as for `tag`.

        `against` is what counts as overturned: the "priors", or the model's "chain" with no rule
        and no long-range clue. None takes the priors, unless they are flat.
        """
        from .explanation import BASELINES, explained

        if search in ("argmax", "viterbi"):
            raise InputError(f"search: {search!r} plays no moves to explain; name a tree search")
        _check_choice("against", against, (None, *BASELINES))
        decoder = self._decoder(rules, search)
        sequences, raws = cut_inputs(inputs, self.cut_, decoder.pipeline.rule_sets)
        batches = decoder.pipeline.batches(sequences, groups, raws)
        return [each for batch in batches for each in explained(decoder, batch, against)]

    def tune(
        self,
        fragments: Fragments,
        labels: Iterable[Sequence[str | None]],
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Self:
        """Fits the frozen model to labeled text that it was not trained on, and returns it.

        This learns a temperature, each rule's weight that is "learn", and whichever of a map of
        its scores and long-range clues clearly help in cross-validation. It replaces any earlier
        tuning. `rules` join the model's own. See `tuning_report_`.
        """
        from .tuner import fit_tuning

        self._check_fitted()
        rule_sets = self._rule_sets(rules)
        self._tuned, self.rules, self.tuning_report_ = fit_tuning(
            lambda own: self._layers(self._fitted, (own,) if own else ())[0],
            as_sequences(fragments),
            labels,
            groups,
            reduce(add, rule_sets) if rule_sets else None,
            progress or (lambda stage, done, total: None),
        )
        return self

    def threshold(
        self,
        fragments: Fragments,
        labels: Iterable[Sequence[str | None]] | None = None,
        groups: Groups = None,
        *,
        precision: float,
        level: str = "sequence",
        confidence: float = 0.95,
        spans: Iterable[Iterable[tuple[int, int, str]]] | None = None,
        rules: RulesLike = None,
        search: Search = None,
    ) -> Threshold:
        """The lowest probability at which what is accepted is right `precision` of the time.

        The text must be labeled, and new to the model. `level` is "sequence" or "span", and
        `spans` judges every depth. If the data cannot show so much with that `confidence`,
        `.value` is `inf`, and a warning says how much more is needed.
        """
        from .threshold import threshold_of

        self._check_fitted()
        tag = partial(self.tag, rules=rules, search=search, confidence=True)
        return threshold_of(
            tag, self.classes_, fragments, labels, groups, spans, precision, level, confidence
        )

    def sequence_boards(self, fragments: Fragments) -> list[Board]:
        """For a search of your own: each sequence's `.scores`, `.clues` and `.priors`.

        They have no links, tuning or rules.
        """
        self._check_fitted()
        boards = Boards.of(self._scorer.boards(as_sequences(fragments)))
        for stage in self._fitted:
            boards = stage.boards(boards)
        return [board.as_in_the_paper() for board in boards]

    def needs_documents(self, rules: RulesLike = None) -> bool:
        """Whether a rule or a learned link joins the sequences of a document on one board."""
        return self._pipeline(rules).joins_documents

    def boards(self, inputs: Inputs, groups: Groups = None, rules: RulesLike = None) -> list[Board]:
        """A board for each input, or for each document if the model `needs_documents`."""
        pipeline = self._pipeline(rules)
        sequences, raws = cut_inputs(inputs, self.cut_, pipeline.rule_sets)
        batches = map(pipeline.boards, pipeline.batches(sequences, groups, raws))
        return [board for boards in batches for board in boards]

    def decode(
        self, boards: Sequence[Board], search: Search = None, rules: RulesLike = None
    ) -> list[list[str]]:
        """Each sequence's labels, from the `boards` of these rules, which searches can so share."""
        return [tagged.labels for tagged in self._tag_boards(boards, search, rules)]

    def _tag_boards(
        self, boards: Sequence[Board], search: Search, rules: RulesLike
    ) -> list[Tagged]:
        """As `decode`, with spans."""
        decoder, batch = self._decoder(rules, search), Batch.of([b.document for b in boards])
        joined = Boards.of(boards)
        found = tagged_batch(decoder, batch, joined, decoder.labels(joined))
        if decoder.inner is not None:
            found = decoder.inner.added(found, batch.raws, decoder, False)
        indexed = zip(batch.indices, succeeded(found), strict=True)
        return [tagged for _, tagged in sorted(indexed, key=itemgetter(0))]

    @property
    def _hub_commit(self) -> str | None:
        return self._scorer.hub_commit

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_decoder"}

    def _hold(
        self, scorer: Scorer, fitted: tuple[Stage, ...] = (), tuned: tuple[Stage, ...] = ()
    ) -> Self:
        self._scorer, self._fitted, self._tuned, self.tuning_report_ = scorer, fitted, tuned, None
        self.classes_, self.scheme_ = list(scorer.labels), scorer.scheme
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "_scorer"):
            raise ModelError(f"this {type(self).__name__} is not fitted; call fit or load first")

    def _rule_sets(self, rules: RulesLike) -> tuple[Rules, ...]:
        """The model's own rules and the caller's. The same ones given twice count once."""
        if rules is None and self.rules is None:
            return ()
        return tuple(dict.fromkeys(filter(None, map(as_rules, (self.rules, rules)))))

    def _pipeline(self, rules: RulesLike) -> Pipeline:
        return self._decoder(rules, None).pipeline

    def _decoder(self, rules: RulesLike, search: Search) -> Decoder:
        """The last one is kept, since a service makes the same call for each text."""
        self._check_fitted()
        rule_sets, last = self._rule_sets(rules), self._last_decoder
        wanted = self._scorer, self._fitted, self._tuned, *map(id, rule_sets)
        if last is not None and last[0] == wanted and last[1] == (search, self.seed):
            return last[2]
        if not (search is None or isinstance(search, Engine) or search in SEARCHES):
            raise InputError(f"search: {search!r} is not an Engine or one of {', '.join(SEARCHES)}")
        engine = (
            search
            if isinstance(search, Engine)
            else ENGINES.get(search or "", Engine)(seed=self.seed)
        )
        if last is not None and last[0] == wanted:
            pipeline, inner = last[2].pipeline, last[2].inner
        else:
            pipeline, inner = self._layers(self._fitted + self._tuned, rule_sets)
        decoder = Decoder(pipeline, engine, search, inner)
        self._last_decoder = wanted, (search, self.seed), decoder
        return decoder

    def _layers(
        self, stages: tuple[Stage, ...], rule_sets: tuple[Rules, ...]
    ) -> tuple[Pipeline, InnerLayers | None]:
        inner = self._inner and self._inner.under(self._scorer.labels, rule_sets)
        return Pipeline(self._scorer, stages, inner.outer_rules if inner else rule_sets), inner


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}: {value!r:.40} is not one of {', '.join(map(repr, choices))}")
