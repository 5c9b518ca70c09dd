"""`Tagger`: a scorer, what was learned on top of it, and rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_int
from ..clues.board import Board, Boards
from ..engine import Engine
from ..errors import GugoError, InputError, ModelError
from ..rules import Rules, RulesLike, as_rules
from ..text.document import Batch
from ..text.sequences import Fragments, Groups, as_sequences
from .decoding import Decoder, succeeded
from .explanation import BASELINES, Explanation, explained
from .pipeline import Inputs, Pipeline, cut_inputs
from .probabilities import with_confidences, with_n_best
from .scorer import Scorer
from .tagged import Tagged

if TYPE_CHECKING:
    from .learned import Learned
    from .tuner import TuningReport

Search = Engine | str | None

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
            batch.place(_label_names(decoder.pipeline.boards(batch), batch, decoder), found)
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
            each = succeeded(decoder.marginals(decoder.pipeline.boards(batch)))
            batch.place(batch.split(np.concatenate([m.probabilities for m in each])), found)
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
        found: list[Any] = [None] * len(sequences)
        for batch in pipeline.batches(sequences, groups, raws):
            boards = pipeline.boards(batch)
            labels, failed = decoder.labels(boards)
            rows = batch.split(labels.tolist())
            tagged = list(map(pipeline.describe, batch.sequences, rows, batch.raws))
            if confidence or n_best:
                tagged = _with_probabilities(
                    tagged, boards, labels, failed, decoder, confidence, n_best
                )
            batch.place(tagged, found)
            for number in sorted(failed):
                if errors == "raise":
                    raise failed[number]
                for index in batch[number].indices:
                    found[index] = failed[number]
        return found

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
        boards = Boards.of(self._scorer.boards(as_sequences(fragments)))
        for stage in self._fitted:
            boards = Boards.of(stage.boards(boards))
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
        batch = Batch.of([board.document for board in boards])
        rows = _label_names(Boards.of(boards), batch, self._decoder(rules, search))
        return [row for _, row in sorted(zip(batch.indices, rows, strict=True), key=itemgetter(0))]

    @property
    def _hub_commit(self) -> str | None:
        return self._scorer.hub_commit

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_last_decoder"}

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
        if last is not None and last[0] == wanted:
            pipeline = last[2].pipeline
        else:
            pipeline = Pipeline(self._scorer, self._fitted + self._tuned, rule_sets)
        if isinstance(search, Engine):
            decoder = Decoder(pipeline, search)
        else:
            decoder = Decoder(pipeline, ENGINES.get(search or "", Engine)(seed=self.seed), search)
        self._last_decoder = wanted, (search, self.seed), decoder
        return decoder


def _with_probabilities(
    tagged: list[Tagged],
    boards: Boards,
    labels: NDArray[np.int64],
    failed: dict[int, GugoError],
    decoder: Decoder,
    confidence: bool,
    n_best: int | None,
) -> list[Tagged]:
    """A board that fails joins `failed`."""
    found: list[Tagged] = []
    describe = decoder.pipeline.describe
    for number, board in enumerate(boards):
        own = tagged[len(found) : len(found) + len(board.document.indices)]
        row = labels[boards.starts[number] : boards.starts[number + 1]]
        try:
            if confidence and number not in failed:
                own = with_confidences(own, board, row, decoder, describe)
            if n_best and number not in failed:
                own = with_n_best(own, board, row, decoder, describe, n_best)
        except GugoError as error:
            failed[number] = decoder.failure(board.document, error)
        found += own
    return found


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}: {value!r:.40} is not one of {', '.join(map(repr, choices))}")


def _label_names(boards: Boards, batch: Batch, decoder: Decoder) -> list[list[str]]:
    return batch.split(decoder.pipeline.names[decoder.labels(boards).checked()].tolist())
