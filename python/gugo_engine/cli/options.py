"""Arguments and options that several commands share."""

import enum
import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.reading import READERS
from ..corpus.records import Column, ReadOptions
from ..errors import ModelError
from ..jobs.models import ModelSpec, is_transformers_model
from ..jobs.runner import Job
from ..pretrained.tagger import WINDOW
from ..rules import as_rules
from ..tagger.base import SEARCHES
from ..text.spans import SCHEMES

Command = Callable[..., None]


InputFormatName = enum.StrEnum("InputFormatName", list(READERS))  # type: ignore[misc]
SearchName = enum.StrEnum("SearchName", SEARCHES)  # type: ignore[misc]


def _column_option(holds: str) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(
        metavar="COLUMN", help=f"The column or key of {holds}: a name, or a number from 0."
    )
    return info


ModelName = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A saved model's folder, or a transformers tagger's folder or hub name.",
    ),
]
TestFile = Annotated[str, typer.Argument(metavar="TEST", help="A labeled file.")]
RulesFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Hand-written clues, in TOML.")
]
Search = Annotated[SearchName, typer.Option(help="How the best labeling is looked for.")]
Simulations = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=2**31 - 1,
        metavar="N",
        help="The search's budget: for a sequence by default; for a move in paper, vanilla "
        "and MM-Tag.",
    ),
]
Seed = Annotated[
    int | None, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The search's random seed.")
]
Device = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="Where networks run: cpu, cuda, cuda:1, mps. [default: best]"
    ),
]
Scheme = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"A transformers tagger's scheme: {', '.join(SCHEMES)}, none. [default: detected]",
    ),
]
Window = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=2**31 - 1,
        metavar="N",
        help=f"Subwords that a transformers tagger reads at once. [default: {WINDOW}]",
    ),
]
LabelNames = Annotated[
    str | None,
    typer.Option(
        metavar="A,B,...",
        help="Names for the labels 0, 1 and so on: a transformers tagger's outputs, and a labeled "
        "file's integer tags.",
    ),
]
TagNames = Annotated[
    str | None,
    typer.Option(metavar="A,B,...", help="Names for the file's integer tags alone."),
]
Revision = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A transformers tagger's branch, tag or commit on the hub."),
]
Dtype = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A transformers tagger's torch type. [default: float32]"),
]
BatchSize = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Windows in one call of a transformers tagger."),
]
MovedEncoder = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Where a trained model's encoder is now, if it has moved."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")]

InputFormat = Annotated[
    InputFormatName | None, typer.Option(help="The input's format. [default: detected]")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The input's text encoding. [default: detected]")
]
TextColumn = Annotated[str | None, _column_option("the text")]
LabelColumn = Annotated[str | None, _column_option("the labels")]
SequenceColumn = Annotated[str | None, _column_option("sequence ids")]
DocumentColumn = Annotated[str | None, _column_option("document ids")]
FeatureColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="A column of further features, such as part of speech; may be repeated. A model "
        "remembers those that it was trained with.",
    ),
]
Header = Annotated[
    bool | None,
    typer.Option("--header/--no-header", help="Whether a table has a header. [default: detected]"),
]


def grouped(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Declare options once for several commands.

    Each named parameter of the command gives way to the parameters of the function beside its
    name, and receives what that function makes of them.
    """

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(make).parameters for name, make in groups.items()}

        @functools.wraps(command)
        def run(**given: Any) -> None:
            for name, make in groups.items():
                given[name] = make(**{member: given.pop(member) for member in members[name]})
            command(**given)

        parameters = [
            member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for member in members.get(name, {name: own}).values()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def model_options(
    model: ModelName,
    rules: RulesFile = None,
    device: Device = None,
    scheme: Scheme = None,
    window: Window = None,
    label_names: LabelNames = None,
    revision: Revision = None,
    dtype: Dtype = None,
    batch_size: BatchSize = None,
    encoder: MovedEncoder = None,
) -> Job:
    """Which model labels, and under which rules."""
    if Path(model).is_file():  # Before the inputs are checked: one of them is then the model.
        raise ModelError(f"{model} is a file, but a model is a folder; the model comes first")
    names = listed(label_names)
    spec = ModelSpec(model, device, encoder, scheme, window, names, revision, dtype, batch_size)
    return Job(spec, as_rules(rules), rules)


def search_options(
    search: Search = SearchName["default"], simulations: Simulations = None, seed: Seed = None
) -> dict[str, Any]:
    """How it searches, as fields of a `Job`."""
    return {"search": search.value, "simulations": simulations, "seed": seed}


def with_gold(job: Job, reading: ReadOptions, tag_names: str | None) -> tuple[Job, ReadOptions]:
    """Where gold is read, --label-names names its integer tags; a saved model needs no names."""
    reading = replace(reading, label_names=listed(tag_names) or job.model.labels)
    if not is_transformers_model(job.model.name):
        job = replace(job, model=replace(job.model, labels=None))
    return job, reading


def listed(names: str | None) -> tuple[str, ...] | None:
    return None if names is None else tuple(map(str.strip, names.split(",")))


def read_options(
    input_format: InputFormat = None,
    encoding: Encoding = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sequence_column: SequenceColumn = None,
    document_column: DocumentColumn = None,
    feature_column: FeatureColumns = None,
    header: Header = None,
) -> ReadOptions:
    """How the input is read."""
    named = (text_column, label_column, sequence_column, document_column)
    text, label, sequence, document = (None if each is None else _column(each) for each in named)
    format = input_format.value if input_format else None
    options = ReadOptions(format, encoding, text, label, sequence, document, header)
    return replace(options, feature_columns=tuple(map(_column, feature_column or ())))


def _column(given: str) -> Column:
    return int(given) if re.fullmatch(r"-?[0-9]{1,9}", given) else given
