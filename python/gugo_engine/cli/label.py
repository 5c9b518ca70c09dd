"""`gugo label`."""

import enum
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.reading import format_of_name
from ..corpus.records import ReadOptions
from ..corpus.writing import FORMATS, Writer
from ..errors import InputError
from ..jobs.inputs import PART_SIZE, check_inputs
from ..jobs.labeling import Labeling
from ..jobs.runner import Job
from . import options as shared
from .output import destination, output
from .terminal import progress, tell

OutputFormat = enum.StrEnum("OutputFormat", FORMATS)  # type: ignore[misc]


@shared.grouped(job=shared.model_options, search=shared.search_options, reading=shared.read_options)
def label(
    job: Job,
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT...", help="Files of fragments or running text; - is standard input."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Written whole or not at all. [default: standard output]"
        ),
    ] = None,
    format: Annotated[
        OutputFormat | None,
        typer.Option(
            help="The output's format; same is the input's, with all else that it holds. "
            "[default: by the extension of --out, or else jsonl]"
        ),
    ] = None,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add a confidence to each fragment and span.")
    ] = False,
    spans: Annotated[
        bool, typer.Option("--spans", help="List the spans and fields, in JSON Lines.")
    ] = False,
    n_best: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="List the N best labelings, with probabilities."),
    ] = None,
    keep_going: Annotated[
        bool,
        typer.Option("--keep-going", help="Mark a sequence that has no labeling, and go on."),
    ] = False,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS|local", help="Label on a Dask cluster, or start one here."),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Workers of a local cluster. [default: one a core]"),
    ] = None,
    parts: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Where a cluster's finished parts wait for a restart. [default: OUT.parts]",
        ),
    ] = None,
    part_size: Annotated[
        int, typer.Option(min=1, metavar="N", help="Fragments labeled at a time.")
    ] = PART_SIZE,
    *,
    search: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Label files with a model. Any labels in them are ignored."""
    if workers is not None and scheduler != "local":
        raise InputError("--workers needs --scheduler local")
    if parts is not None and scheduler is None:
        raise InputError("--parts needs --scheduler")
    check_inputs(inputs)
    out = destination("--out", out, inputs, job)
    written = format or (out and format_of_name(out)) or "jsonl"
    if (spans or n_best) and written not in ("jsonl", "same"):
        flag = "--spans" if spans else "--n-best"
        raise InputError(f"{flag} needs JSON Lines; {written} output cannot hold them")
    if parts is None and out is not None and (out.is_file() or not out.exists()):
        parts = out.with_name(out.name + ".parts")
    job = replace(
        job, spans=spans, confidence=confidence, n_best=n_best, keep_going=keep_going, **search
    )
    # A bar would draw over labels that go to the same terminal.
    hidden = out is None and sys.stdout.isatty()
    with output(out) as write, progress(hidden=hidden) as report:

        def count(done: int) -> None:
            report("labeling sequences", done, 0)

        count(0)
        run = Labeling(job, inputs, reading, Writer(written), part_size, write, tell, count)
        if scheduler is None:
            return run.here()
        clear_parts = run.on_cluster(scheduler, workers, parts)
    clear_parts()
