"""What every model that turns text into boards shares: rules, decoding and confidences."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..clues import Clues
from ..clues.board import SequenceBoard
from ..display.shown import Reason
from ..engine import Engine, explain
from ..engine.results import Labeling
from ..errors import GugoError, InfeasibleError, InputError, ModelError
from ..rules import RulesLike, as_rules
from ..rules.kinds import Rule
from ..text.sequences import Fragments, Groups, as_sequences, documents, listed
from ..text.words import word_offsets
from .boards import RuledBoard, in_whole_documents
from .explanation import Explanation
from .tagged import Describer, RawText, Tagged, marks_spans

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
    model's own, and `search` is an `Engine` or one of `SEARCHES`.
    """

    classes_: Any
    rules: RulesLike = None

    @abstractmethod
    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]:
        """One board for each sequence, an empty one included, before any rule."""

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
        names = self._label_names()
        return names if marks_spans(names) else None

    def boards(
        self, fragments: Fragments, groups: Groups = None, rules: RulesLike = None
    ) -> list[RuledBoard]:
        """A board for each sequence, or for each document if a rule spans documents."""
        batches = self._batches(as_sequences(fragments), groups, rules)
        return [board for boards in batches for board in boards]

    def decode(self, boards: Sequence[RuledBoard], search: Search = None) -> list[list[str]]:
        """Each sequence's labels, from `boards`: several searches can share one encoding."""
        return _in_order(self._labels(boards, search))

    def predict(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[list[str]]:
        """A label for each fragment of each sequence."""
        self._engine(search)
        batches = self._batches(as_sequences(fragments), groups, rules)
        return _in_order(item for boards in batches for item in self._labels(boards, search))

    def predict_proba(
        self,
        fragments: Fragments,
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[NDArray[np.float64]]:
        """Each sequence's `(n, C)` marginals, with columns in the order of `classes_`."""
        self._engine(search)
        batches = self._batches(as_sequences(fragments), groups, rules)
        return _in_order(
            (index, rows)
            for boards in batches
            for index, (rows, _) in self._marginals(boards, search)
        )

    def tag(
        self,
        inputs: Iterable[str | Sequence[str]],
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
        confidence: bool = False,
    ) -> list[Tagged]:
        """Labels and spans for each input: a list of fragments, or raw text to cut into words.

        A fragment's confidence is the marginal probability of its label. A span's is the least
        of its fragments' and of the probability that the next fragment does not continue it.
        """
        self._engine(search)
        sequences, raws = cut_inputs(inputs)
        describe = Describer(self._label_names(), self.span_labels())
        found = []
        for boards in self._batches(sequences, groups, rules):
            marginals = dict(self._marginals(boards, search)) if confidence else {}
            for i, labels in self._labels(boards, search):
                found.append((i, describe(sequences[i], labels, raws[i], marginals.get(i))))
        return _in_order(found)

    def explain(
        self,
        inputs: Iterable[str | Sequence[str]],
        groups: Groups = None,
        *,
        rules: RulesLike = None,
        search: Search = None,
    ) -> list[Explanation]:
        """Why each board of `boards` got its labels. `inputs` are as for `tag`."""
        if search in ("argmax", "viterbi"):
            raise InputError(f"search: {search!r} plays no moves to explain; name a tree search")
        self._engine(search)
        return [
            Explanation(
                board,
                result,
                fired=self._reasons(board, result.labels.tolist()),
                argmax_fired=self._reasons(board, board.priors.argmax(axis=1).tolist()),
            )
            for boards in self._batches(cut_inputs(inputs)[0], groups, rules)
            for board, result in zip(boards, self._search(boards, search), strict=True)
        ]

    def _batches(
        self, sequences: list[list[str]], groups: Groups, rules: RulesLike
    ) -> Iterator[list[RuledBoard]]:
        """Boards take far more room than their text, so they are made a batch at a time."""
        labels = self._label_names()
        applied: list[Rule] = []
        for each in dict.fromkeys(filter(None, map(as_rules, (self.rules, rules)))):
            each.check(labels)
            applied += each
        members = documents(groups, len(sequences))
        if not any(rule.spans_document for rule in applied):
            members = documents(None, len(sequences))
        for batch in in_whole_documents(members, sequences):
            parts = iter(self.sequence_boards([sequences[i] for each in batch for i in each]))
            yield [
                RuledBoard(
                    indices,
                    [next(parts) for _ in indices],
                    [text for index in indices for text in sequences[index]],
                    labels,
                    applied,
                )
                for indices in batch
            ]

    def _labels(
        self, boards: Sequence[RuledBoard], search: Search
    ) -> Iterator[tuple[int, list[str]]]:
        names = np.array(self._label_names(), dtype=object)
        if search == "argmax":
            found = [board.priors.argmax(axis=1) for board in boards]
        else:
            found = [result.labels for result in self._search(boards, search)]
        for board, labels in zip(boards, found, strict=True):
            yield from ((index, part.tolist()) for index, part in board.split(names[labels]))

    def _reasons(self, board: RuledBoard, labels: list[int]) -> list[Reason]:
        found = [
            Reason(reason.text, tuple(start + square for square in reason.squares), reason.weight)
            for part, (start, stop) in zip(board.parts, board.ranges(), strict=True)
            if stop > start
            for reason in self.reasons(board.fragments[start:stop], part, labels[start:stop])
        ]
        return found + [
            Reason(f"rule: {rule.name}", tuple(term.squares), term.weight)
            for rule, clues in board.rule_clues.items()
            for term in explain(board.scores, clues, labels, logits=True)
            if term.clue is not None
        ]

    def _search(self, boards: Sequence[RuledBoard], search: Search) -> list[Labeling]:
        results = self._engine(search).label_batch(
            [board.scores for board in boards],
            each=[_clues_for(board, search) for board in boards],
            logits=True,
            errors="return",
        )
        labelings = []
        for board, result in zip(boards, results, strict=True):
            if isinstance(result, Exception):
                raise _failure(board, result)
            labelings.append(result)
        return labelings

    def _marginals(
        self, boards: Sequence[RuledBoard], search: Search
    ) -> Iterator[tuple[int, tuple[NDArray[np.float64], bool]]]:
        engine = self._engine(search)
        for board in boards:
            if search == "argmax":
                rows, exact = np.asarray(board.priors, dtype=np.float64), True
            else:
                try:
                    result = engine.marginals(board.scores, _clues_for(board, search), logits=True)
                except GugoError as error:
                    raise _failure(board, error) from None
                rows, exact = result.probabilities, result.exact
            yield from ((index, (part, exact)) for index, part in board.split(rows))

    def _engine(self, search: Search) -> Engine:
        if isinstance(search, Engine):
            return search
        if search is not None and search not in SEARCHES:
            raise InputError(f"search: {search!r} is not an Engine or one of {', '.join(SEARCHES)}")
        return self.engine(search or "default")

    def _label_names(self) -> tuple[str, ...]:
        if getattr(self, "classes_", None) is None:
            raise ModelError(f"this {type(self).__name__} is not fitted; call fit or load first")
        return tuple(map(str, self.classes_))


def cut_inputs(
    inputs: Iterable[str | Sequence[str]],
) -> tuple[list[list[str]], list[RawText | None]]:
    """Each input's fragments and, where it is raw text, the text and its words' offsets."""
    items = listed(inputs, "inputs", "a list, even of one text: [text]")
    raws = [(item, word_offsets(item)) if isinstance(item, str) else None for item in items]
    sequences = as_sequences(
        item if raw is None else [item[start:stop] for start, stop in raw[1]]
        for item, raw in zip(items, raws, strict=True)
    )
    return sequences, raws


def _clues_for(board: RuledBoard, search: Search) -> Clues:
    return board.clues.chain() if search == "viterbi" else board.clues


def _in_order(indexed: Iterable[tuple[int, Result]]) -> list[Result]:
    """Documents may be interleaved, but results follow the caller's sequences."""
    return [result for _, result in sorted(indexed, key=itemgetter(0))]


def _failure(board: RuledBoard, error: Exception) -> Exception:
    """The engine's error, told in terms of the user's text and rules."""
    what = "the sequence" if len(board.sequences) == 1 else "the document"
    where = f"{what} that starts {' '.join(board.fragments[:8])[:60]!r}"
    if isinstance(error, InfeasibleError) and (culprits := _conflict(board)):
        named = "; ".join(f"{rule.name!r} ({rule.place})" for rule in culprits)
        return InfeasibleError(
            f"no labeling of {where} obeys {named}. Give a rule a number as its weight, "
            "so that it can yield"
        )
    cause = re.sub(r"^sequence \d+: ", "", str(error))  # That number counts a batch's boards.
    return type(error)(f"{where}: {cause}") if isinstance(error, GugoError) else error


def _conflict(board: RuledBoard) -> list[Rule]:
    """Hard rules that are still proved infeasible together once every other is dropped."""
    kept = [rule for rule in board.rules if math.isinf(rule.weight)]
    for rule in list(kept):
        others = [board.rule_clues[other] for other in kept if other is not rule]
        try:
            Engine().label(board.scores, [board.model_clues, *others], logits=True)
        except InfeasibleError:
            kept.remove(rule)
        except GugoError:
            continue
    return kept
