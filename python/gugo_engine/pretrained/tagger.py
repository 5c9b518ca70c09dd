"""Any transformers token-classification model as a source of priors, with no retraining."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import as_int
from ..clues import Boundary, Clue, Clues, Scheme, Transition
from ..clues.board import SequenceBoard
from ..errors import InputError
from ..rules import RulesLike, as_rules
from ..rules.label_sets import prefix_of, type_of
from ..tagger import Reason, Tagger
from ..text.spans import spans

if TYPE_CHECKING:
    from ..neural.token_classifier import TokenClassifier

SCHEMES = ("iob1", "iob2", "bioes", "bilou", "io", "none")
_NAMES_OPTION = "--label-names (labels=)"

# Most taggers are fine-tuned on sentences, and break spans at positions that they never saw.
WINDOW = 126  # Subwords: 128 with the two special tokens.

# IOB1 and IOB2 share their label names, and model cards mistake one for the other, so the model
# is asked. The text is fixed so that the scheme never depends on what a user labels.
_PROBE = (
    "In 1891 Marie Curie left Warsaw for France to study at the University of Paris .",
    "Henry Ford paid $ 5 a day in Detroit , and General Motors bought a German firm in 1929 .",
    "The patient was given 20 mg of aspirin daily for diabetes and breast cancer .",
)


class PretrainedTagger(Tagger):
    """A model from the Hugging Face hub or a folder, decoded under its span scheme and `rules`.

    `scheme` is one of `SCHEMES`, and is detected by default. `labels` replace the model's label
    names, for one that knows them only as LABEL_0, LABEL_1 and so on. `window` is how many
    subwords the model reads at once.
    """

    def __init__(
        self,
        name: str | os.PathLike[str],
        *,
        rules: RulesLike = None,
        scheme: str | None = None,
        labels: Sequence[str] | None = None,
        window: int = WINDOW,
        device: str | None = None,
    ) -> None:
        scheme = "iob2" if scheme == "bio" else scheme
        if scheme is not None and scheme not in SCHEMES:
            raise InputError(f"scheme: {scheme!r} is not one of {', '.join(SCHEMES)}")
        self.name = str(Path(name).resolve() if Path(name).is_dir() else name)
        self.window = as_int(window, "window", 1)
        self.device = device
        self.rules = as_rules(rules)
        self.classes_ = _names(self._classifier.labels, labels)
        if self.rules is not None:
            self.rules.check(self.classes_)
        self.scheme = scheme or self._detect_scheme()
        self._clues = Clues(_bans(self.scheme, self.classes_), self.classes_)

    @cached_property
    def _classifier(self) -> "TokenClassifier":
        from ..neural.token_classifier import TokenClassifier

        return TokenClassifier(self.name, self.window, self.device)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model's name, not its weights; each process loads them once."""
        return {key: value for key, value in vars(self).items() if key != "_classifier"}

    def __repr__(self) -> str:
        return f"PretrainedTagger({self.name!r}, scheme={self.scheme!r})"

    def sequence_boards(self, fragments: Sequence[Sequence[str]]) -> list[SequenceBoard]:
        logits = (rows.astype(np.float64) for rows in self._classifier.logits(fragments))
        scores = (rows - np.logaddexp.reduce(rows, axis=1, keepdims=True) for rows in logits)
        return [SequenceBoard(rows, self._clues, np.exp(rows)) for rows in scores]

    def reasons(
        self, fragments: Sequence[str], board: SequenceBoard, labels: list[int]
    ) -> list[Reason]:
        broken = super().reasons(fragments, board, labels)
        return [replace(ban, text=f"not a valid {self.scheme} span") for ban in broken]

    def span_labels(self) -> Sequence[str] | None:
        if self.scheme == "io":
            return [name if name == "O" else f"I-{type_of(name)}" for name in self.classes_]
        return super().span_labels() if self.scheme == "none" else list(self.classes_)

    def _detect_scheme(self) -> str:
        marking = [name for name in self.classes_ if _marks_span(name)]
        if not marking and not {"B", "I"} <= set(self.classes_) <= set("BIOESLU"):
            return "io" if "O" in self.classes_ else "none"
        prefixes = set(map(prefix_of, marking or self.classes_))
        if prefixes & {"E", "S"}:
            return "bioes"
        if prefixes & {"L", "U"}:
            return "bilou"
        if any(name[0] == "I" and f"B{name[1:]}" not in self.classes_ for name in marking):
            return "iob1" if "B" in prefixes else "io"
        return self._ask_model()

    def _ask_model(self) -> str:
        openings = []
        for logits in self._classifier.logits([sentence.split() for sentence in _PROBE]):
            labels = [self.classes_[column] for column in logits.argmax(axis=1)]
            openings += [prefix_of(labels[start]) for start, _, _ in spans(labels)]
        # An IOB2 model slips now and then; an IOB1 model opens nearly every span with I.
        inside = openings.count("I")
        return "iob1" if inside >= 3 and inside >= 3 * openings.count("B") else "iob2"


def _bans(scheme: str, classes: list[str]) -> list[Clue]:
    """The scheme's bans. Leftovers of training, such as `[PAD]` or `X`, stand outside spans."""
    if scheme in ("io", "none"):
        return []
    roles = [name if prefix_of(name) else "O" for name in classes]
    if set(roles) == {"O"}:
        raise InputError(f"scheme: {scheme} needs labels such as B-PER; give {_NAMES_OPTION}")
    distinct = list(dict.fromkeys(roles))
    between, start, end = Scheme(scheme).tables(distinct)
    rows = [distinct.index(role) for role in roles]
    return [Transition(between[np.ix_(rows, rows)]), Boundary(start[rows], end[rows])]


def _marks_span(name: str) -> bool:
    return bool(prefix_of(name) and type_of(name))


def _names(own: list[str], given: Sequence[str] | None) -> list[str]:
    """The label names, with `B_PER`, `b-PER` and BMES's `M-PER` in their usual spelling."""
    names = own if given is None else list(given)
    if len(names) != len(own) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{_NAMES_OPTION}: give {len(own)} names, one for each of the outputs")
    parts = [re.fullmatch(r"([BIESLUM])[-_](.+)", name, re.IGNORECASE) for name in names]
    if any(part and part[1] in "Bb" for part in parts):
        names = [
            f"{part[1].upper().replace('M', 'I')}-{part[2]}" if part else name
            for name, part in zip(names, parts, strict=True)
        ]
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise InputError(f"two outputs are called {repeated[0]!r}; give distinct {_NAMES_OPTION}")
    return names
