"""`Tagger`: a scorer, what was learned on top of it, and rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_int
from ..clues.board import Board
from ..engine import Engine
from ..errors import GugoError, InputError, ModelError
from ..rules import Rules, RulesLike, as_rules
from ..text.sequences import Fragments, Groups, as_sequences
from .decoding import Decoder, succeeded
from .explanation import BASELINES, Explanation, explained
from .pipeline import Inputs, Pipeline, cut_inputs
from .probabilities import with_confidences, with_n_best
from .scorer import Scorer
from .tagged import Describer, Tagged

if TYPE_CHECKING:
    from .learned import Learned
    from .tuner import TuningReport

Search = Engine | str | None
Result = TypeVar("Result")

ENGINES: dict[str, Callable[..., Engine]] = {
    "default": Engine,
    "paper": Engine.paper,
    "vanilla": Engine.vanilla,
}
SEARCHES = (*ENGINES, "viterbi", "argmax")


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
    tuning_report_: "TuningReport | None" = None
    _scorer: Scorer
    _fitted: tuple["Learned", ...] = ()  # By `fit`.
    _tuned: tuple["Learned", ...] = ()  # By `tune`.
    _last_pipeline: Pipeline | None = None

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
        decoder = self._decoder(rules, search)
        batches = map(
            decoder.pipeline.boards, decoder.pipeline.batches(as_sequences(fragments), groups)
        )
        return _in_order(item for boards in batches for item in _named_labels(boards, decoder))

    def predict_proba(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[NDArray[np.float64]]:
        """Each sequence's `(n, C)` marginals: of `classes_`, then of labels that rules add."""
        decoder = self._decoder(rules, search)
        batches = map(
            decoder.pipeline.boards, decoder.pipeline.batches(as_sequences(fragments), groups)
        )
        return _in_order(
            item
            for boards in batches
            for board, found in zip(boards, succeeded(decoder.marginals(boards)), strict=True)
            for item in board.document.split(found.probabilities)
        )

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
        errors: str = "raise",
    ) -> list[Any]:
        """Labels and spans for each input: a list of fragments, or raw text to cut into words.

        A fragment's confidence is the probability of its label, and a span's that of exactly this
        span. `n_best` adds that many labelings, with their probabilities. `errors="return"` puts
        a failed board's exception in the place of each of its sequences.
        """
        decoder = self._decoder(rules, search)
        n_best = None if n_best is None else as_int(n_best, "n_best", 1)
        _check_choice("errors", errors, ("raise", "return"))
        pipeline = decoder.pipeline
        sequences, raws = cut_inputs(inputs, self.cut_, pipeline.rule_sets)
        found = []
        for boards in map(pipeline.boards, pipeline.batches(sequences, groups, raws)):
            for index, result in _tagged(boards, decoder, confidence, n_best):
                if isinstance(result, GugoError) and errors == "raise":
                    raise result
                found.append((index, result))
        return _in_order(found)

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
        if search in ("argmax", "viterbi"):
            raise InputError(f"search: {search!r} plays no moves to explain; name a tree search")
        _check_choice("against", against, (None, *BASELINES))
        decoder = self._decoder(rules, search)
        pipeline, found = decoder.pipeline, []
        sequences, raws = cut_inputs(inputs, self.cut_, pipeline.rule_sets)
        for batch in pipeline.batches(sequences, groups, raws):
            scored = pipeline.scored(batch)
            boards = list(map(pipeline.board, batch, scored))
            for each in zip(scored, boards, succeeded(decoder.labelings(boards)), strict=True):
                found.append(explained(pipeline, *each, against))
        return found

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

        This learns a map of its scores, long-range clues, and each rule's weight that is "learn".
        It replaces any earlier tuning. `rules` join the model's own. See `tuning_report_`.
        """
        from .tuner import fit_tuning

        self._check_fitted()
        rule_sets = self._rule_sets(rules)
        groups = list(groups) if isinstance(groups, Iterator) else groups  # It is read twice.
        joined = reduce(add, rule_sets) if rule_sets else None
        self._tuned, self.rules, self.tuning_report_ = fit_tuning(
            self._scorer, self._fitted, as_sequences(fragments), labels, groups, joined, progress
        )
        return self

    def sequence_boards(self, fragments: Fragments) -> list[Board]:
        """For a search of your own: each sequence's `.scores`, `.clues` and `.priors`.

        They have no links, tuning or rules.
        """
        self._check_fitted()
        boards = self._scorer.boards(as_sequences(fragments))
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
        return _in_order(_named_labels(boards, self._decoder(rules, search)))

    @property
    def _hub_commit(self) -> str | None:
        return self._scorer.hub_commit

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_pipeline"}

    def _hold(
        self, scorer: Scorer, fitted: tuple["Learned", ...] = (), tuned: tuple["Learned", ...] = ()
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
        """The last one is kept, since a service makes the same call for each text."""
        self._check_fitted()
        last, rule_sets = self._last_pipeline, self._rule_sets(rules)
        wanted = self._scorer, self._fitted + self._tuned, [*map(id, rule_sets)]
        if last is None or (last.scorer, last.learned, [*map(id, last.rule_sets)]) != wanted:
            last = self._last_pipeline = Pipeline(*wanted[:2], rule_sets)
        return last

    def _decoder(self, rules: RulesLike, search: Search) -> Decoder:
        if isinstance(search, Engine):
            return Decoder(self._pipeline(rules), search)
        if search is not None and search not in SEARCHES:
            raise InputError(f"search: {search!r} is not an Engine or one of {', '.join(SEARCHES)}")
        return Decoder(self._pipeline(rules), _engine(search or "default", self.seed), search)


@lru_cache(maxsize=16, typed=True)
def _engine(search: str, seed: int) -> Engine:
    return ENGINES.get(search, Engine)(seed=seed)


def _tagged(
    boards: Sequence[Board], decoder: Decoder, confidence: bool, n_best: int | None
) -> Iterator[tuple[int, Tagged | GugoError]]:
    """Each sequence's index, and its result or its board's error."""
    describe = Describer(decoder.pipeline.labels, decoder.pipeline.span_marks)
    for board, labels in zip(boards, decoder.labels(boards), strict=True):
        document = board.document
        if isinstance(labels, GugoError):
            yield from ((index, labels) for index in document.indices)
            continue
        rows = (row for _, row in document.split(labels.tolist()))
        tagged = list(map(describe, document.sequences, rows, document.raws))
        try:
            if confidence:
                tagged = with_confidences(tagged, board, labels, decoder, describe)
            if n_best:
                tagged = with_n_best(tagged, board, labels, decoder, describe, n_best)
        except GugoError as error:
            failure = decoder.failure(document, error)
            yield from ((index, failure) for index in document.indices)
        else:
            yield from zip(document.indices, tagged, strict=True)


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}: {value!r:.40} is not one of {', '.join(map(repr, choices))}")


def _named_labels(boards: Sequence[Board], decoder: Decoder) -> Iterator[tuple[int, list[str]]]:
    names = np.array(decoder.pipeline.labels, object)
    for board, labels in zip(boards, succeeded(decoder.labels(boards)), strict=True):
        yield from board.document.split(names[labels].tolist())


def _in_order(indexed: Iterable[tuple[int, Result]]) -> list[Result]:
    """Documents may be interleaved, but results follow the caller's sequences."""
    return [result for _, result in sorted(indexed, key=itemgetter(0))]
