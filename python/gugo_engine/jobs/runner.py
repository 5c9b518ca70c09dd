"""Labeling a part. One process and a cluster cut the same parts and run this code on them."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..corpus.reading import Corpus, as_corpus, read_records
from ..corpus.records import Block, Column, Prediction, ReadOptions, Record
from ..corpus.writing import Place, render
from ..errors import GugoError, InputError
from ..pretrained import PretrainedTagger
from ..rules import as_rules
from ..rules.collection import Rules
from ..tagger import Tagged, Tagger
from ..tagger.pipeline import cut_inputs
from ..tagger.tagged import Describer
from ..tagger.tagger import ENGINES, Search
from ..text.spans import span_labels
from .inputs import Tell, groups_of, labels_of
from .models import Model, ModelSpec, open_spec

UNLABELED = "_"  # Each fragment's label in a sequence that has no labeling.
_DIGITS = 4

Part = list[tuple[Block, Place]]  # Each sequence as it was read, and its place in the output.


@dataclass(frozen=True)
class Job:
    """Everything but the text that decides the output. It travels to workers as it is."""

    model: ModelSpec
    rules: Rules | None = None
    rules_file: Path | None = None  # Only to keep it from being overwritten.
    search: str = "default"
    simulations: int | None = None
    seed: int | None = None
    spans: bool = False
    confidence: bool = False
    n_best: int | None = None
    keep_going: bool = False
    accept: tuple[float, float] | None = None  # The least probability of a sequence, and of a span.


@dataclass(frozen=True)
class Needs:
    """What the reading side must know of a model."""

    classes: tuple[str, ...]
    prose: str
    cut: str
    feature_columns: tuple[Column, ...]
    whole_documents: bool
    rules: tuple[Rules, ...]
    hub_commit: str | None

    def reading(self, options: ReadOptions) -> ReadOptions:
        """The user's options, with the text cut and the features found as they were in training."""
        columns = options.feature_columns or self.feature_columns
        return replace(
            options, classes=self.classes, prose=self.prose, cut=self.cut, feature_columns=columns
        )

    def unmatched(self, matched: set[str]) -> list[str]:
        """A note on each rule that a whole run's `matched` lacks."""
        notes = []
        for each in self.rules:  # The model and --rules may hold the same rule.
            notes += each.unmatched_notes(matched)
            matched = matched | {rule.key for rule in each}
        return notes


class Done(NamedTuple):
    """A labeled part."""

    text: str
    sequences: int
    matched: list[str]  # The keys of the rules whose text it holds.
    failures: list[str]  # Why each board that was marked has no labeling.
    failed: int  # Sequences on those boards.
    notes: list[str]  # Warnings, which a worker cannot show.


class Labeled(NamedTuple):
    records: list[Record]
    corpus: Corpus
    gold: list[list[Any]]


class Runner:
    """A job with its model loaded and its options checked."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.model: Model = open_spec(job.model)
        model = self.model
        self._spans = job.spans or job.confidence or isinstance(model, PretrainedTagger)
        self.search: Search = job.search
        if isinstance(model, Tagger):
            self.search = _search(job, getattr(model, "seed", 0))
            model._pipeline(job.rules)  # It names a rule that does not fit the model.
        elif job.confidence or job.n_best or job.rules or job.search not in ("default", "argmax"):
            raise InputError(
                "an MM-Tag model has its own search, with no --confidence, --n-best or --rules; "
                "its --search is default or argmax"
            )
        self.needs = Needs(
            tuple(model.classes_),
            # To a model of clauses or sentences, a line of running text is one fragment.
            "lines" if getattr(model, "unit_", None) == "text" else "text",
            model.cut_,
            tuple(getattr(model, "_feature_columns", ())),
            isinstance(model, Tagger) and model.needs_documents(job.rules),
            tuple(dict.fromkeys(filter(None, map(as_rules, (model.rules, job.rules))))),
            model._hub_commit,
        )
        self.matched: set[str] = set()

    def tagger(self, lacks: str) -> Tagger:
        if not isinstance(self.model, Tagger):
            raise InputError(f"an MM-Tag model has no {lacks}")
        return self.model

    def __call__(self, part: Part) -> Done:
        self.matched = set()  # A part that is kept for a restart must speak for itself.
        with warnings.catch_warnings(record=True) as caught, located([block for block, _ in part]):
            records = [block.record() for block, _ in part]
            results = self.tag(records)
            text = "".join(
                render(*self.prediction(record, result), place)
                for record, result, (_, place) in zip(records, results, part, strict=True)
            )
        errors = [result for result in results if isinstance(result, GugoError)]
        failures = [_where(records, error) for error in dict.fromkeys(errors)]
        notes = [str(warning.message) for warning in caught]
        return Done(text, len(part), sorted(self.matched), failures, len(errors), notes)

    def inputs(self, records: Sequence[Record]) -> list[Any]:
        """What the model is given: running text where there is some."""
        self._fit_features(records)
        inputs = [record.inputs if record.text is None else record.text for record in records]
        self.see(inputs)
        return inputs

    def labeled(self, path: str, options: ReadOptions, tell: Tell) -> Labeled:
        """A file of gold labels, read as the model needs it."""
        records = list(read_records(path, self.needs.reading(options)))
        self._fit_features(records)
        corpus = as_corpus(records)
        return Labeled(records, corpus, labels_of(path, corpus, tell))

    def _fit_features(self, records: Sequence[Record]) -> None:
        """Feature columns that were named otherwise in training stand for the model's, in order."""
        own = list(map(str, self.needs.feature_columns))
        for record in records:
            if len(record.features) == len(own) and record.features.keys() != set(own):
                record.features = dict(zip(own, record.features.values(), strict=True))
        knows = getattr(self.model, "_knows_feature", lambda key, values: False)
        for key in records[0].features if records else ():
            if not knows(key, chain.from_iterable(r.features.get(key, ()) for r in records)):
                warnings.warn(
                    f"{records[0].reader.layout.name}: the model knows no value of the feature "
                    f"{key!r}; if the wrong column was read, settle it with --feature-column",
                    stacklevel=1,
                )

    def see(self, inputs: Sequence[Any]) -> None:
        """The rules whose text these hold join `matched`."""
        if self.needs.unmatched(self.matched):
            sequences, raws = cut_inputs(inputs, self.needs.cut, self.needs.rules)
            gaps = [raw.gaps() if raw else None for raw in raws]
            for each in self.needs.rules:
                self.matched |= each.matched(sequences, gaps, self.matched)

    def tag(self, records: list[Record]) -> Sequence[Tagged | GugoError]:
        job, inputs = self.job, self.inputs(records)
        if not isinstance(self.model, Tagger):
            return self._by_mm_tag(inputs, job.search)
        asked: dict[str, Any] = {"confidence": job.confidence, "n_best": job.n_best}
        asked["errors"] = "return" if job.keep_going else "raise"
        groups = groups_of(records)
        return self.model.tag(inputs, groups, rules=job.rules, search=self.search, **asked)

    def tag_each_way(self, records: list[Record]) -> dict[str, list[Tagged]]:
        """By the job's search, and by the simpler ones that it is compared with."""
        model, rules, inputs = self.model, self.job.rules, self.inputs(records)
        if not isinstance(model, Tagger):  # MM-Tag has no clues, and so no chain for Viterbi.
            ways = {"engine": self.job.search, "argmax": "argmax"}
            return {name: self._by_mm_tag(inputs, search) for name, search in ways.items()}
        searches = {"engine": self.search, "viterbi": "viterbi", "argmax": "argmax"}
        boards = model.boards(inputs, groups_of(records), rules)
        return {name: model._tag_boards(boards, each, rules) for name, each in searches.items()}

    def _by_mm_tag(self, inputs: list[Any], search: str) -> list[Tagged]:
        model: Any = self.model
        sequences, raws = cut_inputs(inputs, self.needs.cut)
        simulations = None if search == "argmax" else self.job.simulations
        labels = model.predict(sequences, search=search, simulations=simulations)
        known = span_labels(tuple(model.classes_))
        describe = Describer(known.labels, known.marks if known.marked else None)
        indices = ([known.labels.index(name) for name in row] for row in labels)
        return list(map(describe, sequences, indices, raws))

    def prediction(self, record: Record, result: Tagged | GugoError) -> tuple[Record, Prediction]:
        """The record, cut as it was labeled, and what is written of its result."""
        job = self.job
        if isinstance(result, GugoError):
            labels = [UNLABELED] * len(record.fragments)
            details: dict[str, Any] = {"error": str(result)}
            details |= {"probability": 0.0} if job.confidence else {}
            details |= {"accepted": False} if job.accept else {}
            return record, Prediction(
                labels, [0.0] * len(labels) if job.confidence else None, details
            )
        if result.offsets is not None:  # A rule's phrase may have parted a word.
            record = replace(record, fragments=result.fragments, offsets=result.offsets)
        elif not (self._spans or job.n_best or _nests(result)):
            return record, Prediction(result.labels)
        details = _rounded(result.to_dict(fields=True))
        del details["fragments"]
        if job.accept:
            details["accepted"] = (result.probability or 0) >= job.accept[0]
            for entry, span in zip(details.get("spans", ()), result.spans or (), strict=True):
                entry["accepted"] = (span.confidence or 0) >= job.accept[1]
        return record, Prediction(details.pop("labels"), details.pop("confidences", None), details)


def _nests(tagged: Tagged) -> bool:
    return any(span.parent is not None for span in tagged.spans or ())


@contextlib.contextmanager
def located(blocks: Sequence[Block]) -> Iterator[None]:
    """A tagger's error about one of these sequences gains its file and line."""
    try:
        yield
    except GugoError as error:
        if not error.sequences:
            raise
        raise type(error)(_where(blocks, error)) from None


def _where(blocks: Sequence[Block], error: GugoError) -> str:
    return f"{blocks[error.sequences[0]].where}: {error}"


def _search(job: Job, own_seed: int) -> Search:
    settings: dict[str, Any] = {"simulations": job.simulations, "seed": job.seed}
    settings = {name: value for name, value in settings.items() if value is not None}
    if not settings or job.search not in ENGINES:
        return job.search
    return ENGINES[job.search](**{"seed": own_seed} | settings)


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], float | dict):
        return [_rounded(item) for item in value]
    return round(value, _DIGITS) if isinstance(value, float) else value
