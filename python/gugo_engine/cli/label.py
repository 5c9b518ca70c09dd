"""`gugo label`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpus.layout import format_of_name
from ..corpus.records import ReadOptions
from ..corpus.writing import FORMATS, Writer
from ..errors import InputError
from ..jobs.inputs import PART_SIZE, check_inputs
from ..jobs.labeling import Labeling
from ..jobs.runner import Job
from . import options as shared
from .declaring import PATH, Argument, Option, choice, command, flag, number
from .output import destination, output
from .terminal import progress, tell


@command(
    shared.JOB,
    Argument(
        "inputs", "INPUT...", "Files of fragments or running text; - is standard input.", nargs=-1
    ),
    Option("--out", "FILE", "Written whole or not at all. [default: standard output]", type=PATH),
    choice(
        "--format",
        "The output's format; same is the input's, with all else that it holds. "
        "[default: by the extension of --out, or else jsonl]",
        FORMATS,
    ),
    flag("--confidence", "Add a confidence to each fragment and span."),
    flag("--spans", "List the spans and fields, in JSON Lines."),
    number("--n-best", "List the N best labelings, with probabilities.", 1),
    flag("--keep-going", "Mark a sequence that has no labeling, and go on."),
    Option("--scheduler", "ADDRESS|local", "Label on a Dask cluster, or start one here."),
    number("--workers", "Workers of a local cluster. [default: one a core]", 1),
    Option(
        "--parts",
        "FOLDER",
        "Where a cluster's finished parts wait for a restart. [default: OUT.parts]",
        type=PATH,
    ),
    number("--part-size", "Fragments labeled at a time.", 1, default=PART_SIZE),
    shared.SEARCH,
    shared.READING,
)
def label(
    job: Job,
    inputs: tuple[str, ...],
    out: Path | None,
    format: str | None,
    confidence: bool,
    spans: bool,
    n_best: int | None,
    keep_going: bool,
    scheduler: str | None,
    workers: int | None,
    parts: Path | None,
    part_size: int,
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
