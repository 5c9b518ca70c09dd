"""Arguments and options that several commands share."""

import enum
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.reading import Corpus
from ..corpus.records import Column, ReadOptions, option
from ..corpus.source import source_name
from ..errors import InputError, ModelError
from ..jobs.runner import Job
from ..pretrained.tagger import WINDOW
from ..rules import as_rules

Command = Callable[..., None]


class InputFormatName(enum.StrEnum):
    conll = "conll"
    conllu = "conllu"
    jsonl = "jsonl"
    csv = "csv"
    tsv = "tsv"
    lines = "lines"
    text = "text"


class SearchName(enum.StrEnum):
    default = "default"
    paper = "paper"
    vanilla = "vanilla"
    viterbi = "viterbi"
    argmax = "argmax"


def _column_option(holds: str) -> typer.models.OptionInfo:
    info: typer.models.OptionInfo = typer.Option(
        metavar="COLUMN", help=f"The column or key of {holds}: a name, or a number from 0."
    )
    return info


ModelName = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A folder from gugo train, or a transformers tagger's folder or hub name.",
    ),
]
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
        help="A transformers tagger's scheme: iob1, iob2, bioes, bilou, io, none. "
        "[default: detected]",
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
        help="Names for a transformers tagger's outputs, in place of LABEL_0, LABEL_1 and so on.",
    ),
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


def job_options(
    model: ModelName,
    rules: RulesFile = None,
    search: Search = SearchName.default,
    simulations: Simulations = None,
    seed: Seed = None,
    device: Device = None,
    scheme: Scheme = None,
    window: Window = None,
    label_names: LabelNames = None,
    encoder: MovedEncoder = None,
) -> Job:
    """Which model labels, and how."""
    if Path(model).is_file():  # Before the inputs are checked: one of them is then the model.
        raise ModelError(f"{model} is a file, but a model is a folder; the model comes first")
    return Job(
        model=model,
        device=device,
        encoder=encoder,
        scheme=scheme,
        window=window,
        labels=None if label_names is None else tuple(map(str.strip, label_names.split(","))),
        rules=as_rules(rules),
        rules_file=rules,
        search=search.value,
        simulations=simulations,
        seed=seed,
    )


def read_options(
    input_format: InputFormat = None,
    encoding: Encoding = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    sequence_column: SequenceColumn = None,
    document_column: DocumentColumn = None,
    header: Header = None,
) -> ReadOptions:
    """How the input is read."""
    text, label, sequence, document = map(
        _column, (text_column, label_column, sequence_column, document_column)
    )
    format = input_format.value if input_format else None
    return ReadOptions(format, encoding, text, label, sequence, document, header)


def _column(given: str | None) -> Column | None:
    return int(given) if given is not None and re.fullmatch(r"-?[0-9]{1,9}", given) else given


def check_inputs(inputs: list[str]) -> None:
    """A slip in the last name should not wait for the model, or for the files before it."""
    if inputs.count("-") > 1:
        raise InputError("standard input can be read only once")
    for path in (Path(name) for name in inputs if name != "-"):
        if not path.exists():
            raise InputError(f"{path}: No such file or directory")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file in it")


def labels_of(path: str, corpus: Corpus) -> list[list[str]]:
    """The labels of a corpus that must have some."""
    if not any(corpus.fragments):
        raise InputError(f"{source_name(path)} holds no sequences")
    if corpus.labels is None:
        raise InputError(
            f"{source_name(path)} has no labels that could be found; if it has some, say where "
            f"with {option('label_column')} or --input-format"
        )
    return corpus.labels
