"""Labeling in parts. One process and a cluster cut the same parts and run the same code on them."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..corpus.records import Prediction, Record
from ..errors import InputError
from ..rules import Rules, as_rules
from ..tagger import Tagger
from ..tagger.base import ENGINES, Search
from ..tagger.inputs import cut_inputs
from ..tagger.tagged import Describer, Tagged
from ..text.spans import span_labels
from .models import Model, is_transformers_model, open_model, prose_format

PART_SIZE = 5000  # Fragments: enough to batch well, and little to hold or to lose.
_DIGITS = 4

# Each sequence's fragments or running text, and its document's index within the part.
Part = tuple[list[str | list[str]], list[int]]


@dataclass(frozen=True)
class Job:
    """Everything but the text that decides the output. It travels to workers as it is."""

    model: str
    device: str | None = None
    encoder: str | None = None
    scheme: str | None = None
    window: int | None = None
    labels: tuple[str, ...] | None = None
    rules: Rules | None = None
    rules_file: Path | None = None  # Only to keep it from being overwritten.
    search: str = "default"
    simulations: int | None = None
    seed: int | None = None
    spans: bool = False
    confidence: bool = False


@dataclass(frozen=True)
class Needs:
    """What the reading side must know of a model."""

    prose: str
    whole_documents: bool


class Runner:
    """A job with its model loaded and its options checked."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.model: Model = open_model(
            job.model,
            job.device,
            job.encoder,
            scheme=job.scheme,
            window=job.window,
            labels=job.labels,
        )
        self._spans = job.spans or job.confidence or is_transformers_model(job.model)
        self.search: Search = job.search
        if isinstance(self.model, Tagger):
            self.search = _search(job, getattr(self.model, "seed", 0))
            if job.rules is not None:
                job.rules.check(list(self.model.classes_))
        elif job.confidence or job.rules is not None or job.search not in ("default", "argmax"):
            raise InputError(
                "an MM-Tag model has its own search, with no --confidence or --rules; "
                "its --search is default or argmax"
            )
        rules = [rule for each in (self.model.rules, job.rules) for rule in as_rules(each) or ()]
        self.needs = Needs(prose_format(self.model), any(rule.spans_document for rule in rules))

    def __call__(self, part: Part) -> list[Prediction]:
        inputs, groups = part
        job = self.job
        if isinstance(self.model, Tagger):
            tagged = self.model.tag(
                inputs, groups, rules=job.rules, search=self.search, confidence=job.confidence
            )
        else:
            sequences, raws = cut_inputs(inputs, self.model.cut_)
            labels = self.model.predict(sequences, search=job.search, simulations=job.simulations)
            known = span_labels(tuple(self.model.classes_))
            describe = Describer(known.labels, known.marks if known.marked else None)
            tagged = [describe(*each) for each in zip(sequences, labels, raws, strict=True)]
        return [self._prediction(each) for each in tagged]

    def _prediction(self, tagged: Tagged) -> Prediction:
        details = _rounded(tagged.to_dict())
        del details["fragments"]
        if not self._spans and tagged.offsets is None:
            details.pop("spans", None)
        return Prediction(details.pop("labels"), details.pop("confidences", None), details)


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


def in_parts(records: Iterable[Record], size: int, whole_documents: bool) -> Iterator[list[Record]]:
    """Runs of about `size` fragments. A document is cut only where no rule needs it whole."""
    part: list[Record] = []
    count = 0
    for record in records:
        if count >= size and not (whole_documents and _same_document(part[-1], record)):
            yield part
            part, count = [], 0
        part.append(record)
        count += len(record.fragments) or 1
    if part:
        yield part


def as_part(records: list[Record]) -> Part:
    groups = [0]
    for before, record in pairwise(records):
        groups.append(groups[-1] + (not _same_document(before, record)))
    return [record.fragments if record.text is None else record.text for record in records], groups


def _same_document(one: Record, other: Record) -> bool:
    return one.reader is other.reader and one.document == other.document


def located(job: Job) -> Job:
    """The job as a worker that runs in another folder must be given it."""

    def absolute(name: str) -> str:
        return os.path.abspath(name) if os.path.exists(name) else name

    return replace(job, model=absolute(job.model), encoder=job.encoder and absolute(job.encoder))
