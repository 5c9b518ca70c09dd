"""Arguments and options that several commands share."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ..corpus.offsets import UNITS
from ..corpus.reading import READERS
from ..corpus.records import Column, ReadOptions
from ..errors import ModelError
from ..jobs.models import ModelSpec, is_transformers_model
from ..jobs.runner import Job
from ..pretrained.tagger import WINDOW
from ..rules import as_rules
from ..tagger.tagger import SEARCHES
from ..text.spans import SCHEMES

Command = Callable[..., None]

PATH = click.Path(path_type=Path)
SEED = click.IntRange(0, 2**32 - 1)
COUNT = click.IntRange(0, 10**9)
POSITIVE = click.IntRange(1, 10**9)

rules = click.option("--rules", metavar="FILE", type=PATH, help="Your own rules, in TOML.")
seed = click.option("--seed", metavar="N", type=SEED, help="The search's random seed.")
device = click.option(
    "--device", metavar="NAME", help="Where networks run: cpu, cuda, cuda:1, mps. [default: best]"
)
tag_names = click.option(
    "--tag-names", metavar="A,B,...", help="Names for the file's integer tags alone."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def job(command: Command) -> Command:
    """Adds MODEL and the options for opening it. The command gets them as `job`."""

    @click.argument("model")
    @rules
    @device
    @click.option(
        "--scheme",
        metavar="NAME",
        help=f"A transformers tagger's scheme: {', '.join(SCHEMES)}, none. [default: detected]",
    )
    @click.option(
        "--window",
        metavar="N",
        type=POSITIVE,
        help=f"Subwords that a transformers tagger reads at once. [default: {WINDOW}]",
    )
    @click.option(
        "--label-names",
        metavar="A,B,...",
        help="Names for the labels 0, 1 and so on: a transformers tagger's outputs, and a labeled "
        "file's integer tags.",
    )
    @click.option(
        "--revision", metavar="NAME", help="A transformers tagger's branch, tag or commit."
    )
    @click.option(
        "--dtype", metavar="NAME", help="A transformers tagger's torch type. [default: float32]"
    )
    @click.option(
        "--batch-size",
        metavar="N",
        type=POSITIVE,
        help="Windows in one call of a transformers tagger.",
    )
    @click.option(
        "--encoder", metavar="NAME", help="Where a trained model's encoder is now, if it has moved."
    )
    @functools.wraps(command)
    def run(model: str, rules: Path | None, label_names: str | None, **given: Any) -> None:
        if Path(model).is_file():  # Before the inputs are checked: one of them is then the model.
            raise ModelError(f"{model} is a file, but a model is a folder; the model comes first")
        names = ("device", "scheme", "window", "revision", "dtype", "batch_size", "encoder")
        spec = ModelSpec(model, labels=listed(label_names), **{n: given.pop(n) for n in names})
        command(job=Job(spec, as_rules(rules), rules), **given)

    return run


def search(command: Command) -> Command:
    """Adds the search's options to the `job`, so it stands below that decorator."""

    @click.option(
        "--search",
        type=click.Choice(list(SEARCHES)),
        default="default",
        help="How the best labeling is looked for.",
    )
    @click.option(
        "--simulations",
        metavar="N",
        type=click.IntRange(0, 2**31 - 1),
        help="The search's budget: for a sequence by default; for a move in paper, vanilla "
        "and MM-Tag.",
    )
    @seed
    @functools.wraps(command)
    def run(job: Job, search: str, simulations: int | None, seed: int | None, **given: Any) -> None:
        command(job=replace(job, search=search, simulations=simulations, seed=seed), **given)

    return run


def reading(command: Command) -> Command:
    """Adds the options for reading a file. The command gets them as `reading`."""

    @click.option(
        "--input-format",
        type=click.Choice(list(READERS)),
        help="The input's format. [default: detected]",
    )
    @click.option("--encoding", metavar="NAME", help="The input's encoding. [default: UTF-8]")
    @_column_option("text", "the text")
    @_column_option("label", "the labels")
    @_column_option("sequence", "sequence ids")
    @_column_option("document", "document ids")
    @click.option(
        "--feature-column",
        "feature_columns",
        metavar="COLUMN",
        type=_column,
        multiple=True,
        help="A column of further features, such as part of speech; may be repeated. A model "
        "remembers those that it was trained with.",
    )
    @click.option(
        "--header/--no-header",
        default=None,
        help="Whether a table has a header. [default: detected]",
    )
    @click.option(
        "--offsets",
        metavar="UNIT",
        help=f"What the offsets of spans count: {', '.join(UNITS)}. Add ',inclusive' if a span's "
        "end is its last unit, and ',crlf' if CR LF counts as one. [default: detected]",
    )
    @functools.wraps(command)
    def run(input_format: str | None, **given: Any) -> None:
        columns = ("text_column", "label_column", "sequence_column", "document_column")
        names = ("encoding", *columns, "feature_columns", "header", "offsets")
        command(reading=ReadOptions(input_format, **{n: given.pop(n) for n in names}), **given)

    return run


def _column_option(role: str, holds: str) -> Callable[[Command], Command]:
    about = f"The column or key of {holds}: a name, or a number from 0."
    return click.option(f"--{role}-column", metavar="COLUMN", type=_column, help=about)


def _column(given: str) -> Column:
    return int(given) if re.fullmatch(r"-?[0-9]{1,9}", given) else given


def with_gold(job: Job, reading: ReadOptions, tag_names: str | None) -> tuple[Job, ReadOptions]:
    """Where gold is read, --label-names names its integer tags; a saved model needs no names."""
    reading = replace(reading, label_names=listed(tag_names) or job.model.labels)
    if not is_transformers_model(job.model.name):
        job = replace(job, model=replace(job.model, labels=None))
    return job, reading


def listed(names: str | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str.strip, names.split(",")))
