"""Arguments and options that several commands share."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpus.reading import READERS
from ..corpus.records import Column, ReadOptions
from ..errors import ModelError
from ..jobs.models import ModelSpec, is_transformers_model
from ..jobs.runner import Job
from ..pretrained.tagger import WINDOW
from ..rules import as_rules
from ..tagger.base import SEARCHES
from ..text.spans import SCHEMES
from .declaring import PATH, Argument, Bundle, Option, choice, flag, number

MOST_SEED = 2**32 - 1
_MOST_INT = 2**31 - 1
_COLUMNS = {
    "text": "the text",
    "label": "the labels",
    "sequence": "sequence ids",
    "document": "document ids",
}

TEST = Argument("test", "TEST", "A labeled file.")
RULES = Option("--rules", "FILE", "Hand-written clues, in TOML.", type=PATH)
SEED = number("--seed", "The search's random seed.", 0, MOST_SEED)
DEVICE = Option("--device", "NAME", "Where networks run: cpu, cuda, cuda:1, mps. [default: best]")
TAG_NAMES = Option("--tag-names", "A,B,...", "Names for the file's integer tags alone.")
AS_JSON = flag("--json as_json", "Print JSON, not a table.")


def _job(model: str, rules: Path | None, label_names: str | None, **spec: Any) -> Job:
    if Path(model).is_file():  # Before the inputs are checked: one of them is then the model.
        raise ModelError(f"{model} is a file, but a model is a folder; the model comes first")
    return Job(ModelSpec(model, labels=listed(label_names), **spec), as_rules(rules), rules)


JOB = Bundle(
    "job",
    _job,
    [
        Argument(
            "model",
            "MODEL",
            "A saved model's folder, or a transformers tagger's folder or hub name.",
        ),
        RULES,
        DEVICE,
        Option(
            "--scheme",
            "NAME",
            f"A transformers tagger's scheme: {', '.join(SCHEMES)}, none. [default: detected]",
        ),
        number(
            "--window",
            f"Subwords that a transformers tagger reads at once. [default: {WINDOW}]",
            1,
            _MOST_INT,
        ),
        Option(
            "--label-names",
            "A,B,...",
            "Names for the labels 0, 1 and so on: a transformers tagger's outputs, and a labeled "
            "file's integer tags.",
        ),
        Option("--revision", "NAME", "A transformers tagger's branch, tag or commit on the hub."),
        Option("--dtype", "NAME", "A transformers tagger's torch type. [default: float32]"),
        number("--batch-size", "Windows in one call of a transformers tagger.", 1),
        Option("--encoder", "NAME", "Where a trained model's encoder is now, if it has moved."),
    ],
)

SEARCH = Bundle(
    "search",
    dict,  # Of a `Job`'s fields.
    [
        choice("--search", "How the best labeling is looked for.", SEARCHES, "default"),
        number(
            "--simulations",
            "The search's budget: for a sequence by default; for a move in paper, vanilla "
            "and MM-Tag.",
            0,
            _MOST_INT,
        ),
        SEED,
    ],
)


def _reading(
    input_format: str | None, feature_column: tuple[str, ...], **given: Any
) -> ReadOptions:
    for key in (f"{role}_column" for role in _COLUMNS):
        given[key] = given[key] and _column(given[key])
    return ReadOptions(input_format, feature_columns=tuple(map(_column, feature_column)), **given)


def _column(given: str) -> Column:
    return int(given) if re.fullmatch(r"-?[0-9]{1,9}", given) else given


READING = Bundle(
    "reading",
    _reading,
    [
        choice("--input-format", "The input's format. [default: detected]", READERS),
        Option("--encoding", "NAME", "The input's text encoding. [default: detected]"),
        *(
            Option(
                f"--{role}-column",
                "COLUMN",
                f"The column or key of {holds}: a name, or a number from 0.",
            )
            for role, holds in _COLUMNS.items()
        ),
        Option(
            "--feature-column",
            "COLUMN",
            "A column of further features, such as part of speech; may be repeated. A model "
            "remembers those that it was trained with.",
            multiple=True,
        ),
        Option(
            "--header/--no-header",
            "",
            "Whether a table has a header. [default: detected]",
            default=None,
        ),
    ],
)


def with_gold(job: Job, reading: ReadOptions, tag_names: str | None) -> tuple[Job, ReadOptions]:
    """Where gold is read, --label-names names its integer tags; a saved model needs no names."""
    reading = replace(reading, label_names=listed(tag_names) or job.model.labels)
    if not is_transformers_model(job.model.name):
        job = replace(job, model=replace(job.model, labels=None))
    return job, reading


def listed(names: str | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str.strip, names.split(",")))
