"""What every model that turns text into boards shares: rules, decoding and confidences."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from operator import add, itemgetter
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from ..arrays import as_int
from ..clues.board import SequenceBoard
from ..engine import Engine, explain
from ..errors import GugoError, InputError, ModelError
from ..rules import Rules, RulesLike, as_rules
from ..text.sequences import Fragments, Groups, as_sequences
from ..text.spans import span_labels as read_labels
from .boards import RuledBoard
from .decoding import Decoder, succeeded
from .explanation import BASELINES, Explanation, Reason, explained
from .inputs import Inputs, cut_inputs
from .setting import Setting
from .tagged import Describer, Tagged
from .tagging import tag_boards

if TYPE_CHECKING:
    from ..learn.long_range.model import LongRange
    from .tuner import TuningReport
    from .tuning import Tuning

Search = Engine | str | None
Result = TypeVar("Result")

ENGINES: dict[str, Callable[..., Engine]] = {
    "default": Engine,
    "paper": Engine.paper,
    "vanilla": Engine.vanilla,
}
SEARCHES = (*ENGINES, "viterbi", "argmax")


class Tagger(ABC):
    """Labels text. A subclass gives `classes_`, `rules` and `sequence_boards`.

    In every method, `groups` names each sequence's document, `rules` are applied on top of the
    model's own, and `search` is an `Engine` or one of `SEARCHES`. An error of the engine's has
    the indices of its board's sequences as `sequences`.
    """

    classes_: Any
    rules: RulesLike = None
    cut_: str = "punctuation"  # How raw text is cut into words: one of `text.words.CUTS`.
    tuning_report_: "TuningReport | None" = None
    # A model puts the `shared` clues of this on its own boards; its links are added here.
    _long_range: "LongRange | None" = None
    _tuning: "Tuning | None" = None
    _hub_commit: str | None = None  # Of the weights that were loaded from the hub.

    @abstractmethod
    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]:
        """One board for each sequence, an empty one included, before any rule or tuning."""

    def engine(self, search: str) -> Engine:
        """The engine that a search's name stands for."""
        return ENGINES.get(search, Engine)()

    def reasons(
        self, fragments: Sequence[str], board: SequenceBoard, labels: list[int]
    ) -> list[Reason]:
        """The model's own clues that `labels` triggers on one sequence, for explanations."""
        return [
            Reason(repr(term.clue), tuple(term.squares), term.weight)
            for term in explain(board.scores, board.clues, labels, logits=True)
            if term.clue is not None
        ]

    def span_labels(self) -> Sequence[str] | None:
        """What each class means to a span, such as B-PER; None where they are whole classes."""
        known = read_labels(self._label_names())
        return known.marks if known.marked else None

    def needs_documents(self, rules: RulesLike = None) -> bool:
        """Whether a rule or a learned link joins the sequences of a document on one board."""
        return self._setting(rules).joins_documents

    def boards(
        self, fragments: Fragments, groups: Groups = None, rules: RulesLike = None
    ) -> list[RuledBoard]:
        """A board for each sequence, or for each document if the model `needs_documents`."""
        batches = self._setting(rules).batches(as_sequences(fragments), groups)
        return [board for boards in batches for board in boards]

    def decode(self, boards: Sequence[RuledBoard], search: Search = None) -> list[list[str]]:
        """Each sequence's labels, from `boards`: several searches can share one encoding."""
        return _in_order(_named_labels(boards, self._decoder(search)))

    def predict(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[list[str]]:
        """A label for each fragment of each sequence."""
        decoder = self._decoder(search)
        batches = self._setting(rules).batches(as_sequences(fragments), groups)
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
        decoder = self._decoder(search)
        return _in_order(
            item
            for boards in self._setting(rules).batches(as_sequences(fragments), groups)
            for board, found in zip(boards, succeeded(decoder.marginals(boards)), strict=True)
            for item in board.split(found.probabilities)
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
        decoder, setting = self._decoder(search), self._setting(rules)
        n_best = None if n_best is None else as_int(n_best, "n_best", 1)
        _check_choice("errors", errors, ("raise", "return"))
        sequences, raws = cut_inputs(inputs, self.cut_, setting.rule_sets)
        describe = Describer(setting.labels, setting.span_labels)
        found = []
        for boards in setting.batches(sequences, groups, raws):
            for index, result in tag_boards(boards, decoder, describe, confidence, n_best):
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
        decoder, setting = self._decoder(search), self._setting(rules)
        sequences, raws = cut_inputs(inputs, self.cut_, setting.rule_sets)
        return [
            explained(board, labeling, partial(setting.reasons, board), against)
            for boards in setting.batches(sequences, groups, raws)
            for board, labeling in zip(boards, succeeded(decoder.labelings(boards)), strict=True)
        ]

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

        names, sequences = self._label_names(), as_sequences(fragments)
        rule_sets = self._rule_sets(rules)
        groups = list(groups) if isinstance(groups, Iterator) else groups  # It is read twice.
        joined = reduce(add, rule_sets) if rule_sets else None
        self._tuning, self.rules, self.tuning_report_ = fit_tuning(
            self, names, self._long_range, sequences, labels, groups, joined, progress
        )
        return self

    def _rule_sets(self, rules: RulesLike) -> list[Rules]:
        """The model's own rules and the caller's. The same ones given twice count once."""
        return list(dict.fromkeys(filter(None, map(as_rules, (self.rules, rules)))))

    def _setting(self, rules: RulesLike) -> Setting:
        names = self._label_names()
        return Setting(self, names, self._rule_sets(rules), self._long_range, self._tuning)

    def _decoder(self, search: Search) -> Decoder:
        if isinstance(search, Engine):
            return Decoder(search)
        if search is not None and search not in SEARCHES:
            raise InputError(f"search: {search!r} is not an Engine or one of {', '.join(SEARCHES)}")
        return Decoder(self.engine(search or "default"), search)

    def _label_names(self) -> tuple[str, ...]:
        if getattr(self, "classes_", None) is None:
            raise ModelError(f"this {type(self).__name__} is not fitted; call fit or load first")
        return tuple(map(str, self.classes_))


def _check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}: {value!r:.40} is not one of {', '.join(map(repr, choices))}")


def _named_labels(
    boards: Sequence[RuledBoard], decoder: Decoder
) -> Iterator[tuple[int, list[str]]]:
    known, names = None, np.empty(0, object)
    for board, labels in zip(boards, succeeded(decoder.labels(boards)), strict=True):
        if board.labels is not known:
            known, names = board.labels, np.array(board.labels, object)
        for index, row in board.split(names[labels]):
            yield index, row.tolist()


def _in_order(indexed: Iterable[tuple[int, Result]]) -> list[Result]:
    """Documents may be interleaved, but results follow the caller's sequences."""
    return [result for _, result in sorted(indexed, key=itemgetter(0))]
