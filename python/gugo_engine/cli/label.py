"""`gugo label`."""

import math
import sys
from dataclasses import replace
from pathlib import Path

import click

from ..corpus.names import format_of_name
from ..corpus.preannotations import TOOLS
from ..corpus.records import ReadOptions
from ..corpus.writing import FORMATS, Writer
from ..errors import InputError
from ..jobs.inputs import PART_SIZE, check_inputs
from ..jobs.labeling import Labeling
from ..jobs.runner import Job
from . import options
from .output import destination, output
from .terminal import progress, tell


@click.command()
@options.job
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--out",
    metavar="FILE",
    type=options.PATH,
    help="Written whole or not at all. [default: standard output]",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="The output's format; same is the input's, with all else that it holds; "
    "label-studio and doccano import as pre-annotations. "
    "[default: by the extension of --out, or else jsonl]",
)
@click.option(
    "--confidence", is_flag=True, help="Add the probability of each sequence, fragment and span."
)
@click.option(
    "--accept",
    metavar="T",
    type=float,
    help="Mark as accepted each sequence and span whose probability is T or more. "
    "gugo evaluate --precision finds T.",
)
@click.option(
    "--accept-spans",
    metavar="T",
    type=float,
    help="Another T for spans. [default: that of --accept]",
)
@click.option(
    "--least-sure",
    metavar="N",
    type=options.POSITIVE,
    help="Write only the N sequences of lowest probability, lowest first.",
)
@click.option("--spans", is_flag=True, help="List the spans and fields, in JSON Lines.")
@click.option(
    "--n-best",
    metavar="N",
    type=options.POSITIVE,
    help="List the N best labelings, with probabilities.",
)
@click.option("--keep-going", is_flag=True, help="Mark a sequence that has no labeling, and go on.")
@click.option(
    "--scheduler", metavar="ADDRESS|local", help="Label on a Dask cluster, or start one here."
)
@click.option(
    "--workers",
    metavar="N",
    type=options.POSITIVE,
    help="Processes that label, here or in a local cluster. [default: one a core, for large files]",
)
@click.option(
    "--parts",
    metavar="FOLDER",
    type=options.PATH,
    help="Where a cluster's finished parts wait for a restart. [default: OUT.parts]",
)
@click.option(
    "--part-size",
    metavar="N",
    type=options.POSITIVE,
    default=PART_SIZE,
    help="Fragments labeled at a time.",
)
@options.search
@options.reading
def label(
    job: Job,
    inputs: tuple[str, ...],
    out: Path | None,
    format: str | None,
    confidence: bool,
    accept: float | None,
    accept_spans: float | None,
    least_sure: int | None,
    spans: bool,
    n_best: int | None,
    keep_going: bool,
    scheduler: str | None,
    workers: int | None,
    parts: Path | None,
    part_size: int,
    reading: ReadOptions,
) -> None:
    """Label files with a model.

    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    Each INPUT is a file of fragments or running text, whose own labels are ignored;
    - is standard input.
    """
    if workers is not None and scheduler not in (None, "local"):
        raise InputError("--workers is for this machine; a scheduler has its own workers")
    if least_sure and (workers or scheduler):
        raise InputError("--least-sure runs in one process, with no --workers or --scheduler")
    thresholds = _thresholds(accept, accept_spans)
    if parts is not None and scheduler is None:
        raise InputError("--parts needs --scheduler")
    check_inputs(inputs)
    out = destination("--out", out, inputs, job)
    written = format or (out and format_of_name(out)) or "jsonl"
    if (spans or n_best) and written not in ("jsonl", "same"):
        flag = "--spans" if spans else "--n-best"
        raise InputError(f"{flag} needs JSON Lines; {written} output cannot hold them")
    if thresholds and written not in ("jsonl", "same", *TOOLS):
        raise InputError(f"--accept needs JSON; {written} output cannot say what is accepted")
    if parts is None and out is not None and (out.is_file() or not out.exists()):
        parts = out.with_name(out.name + ".parts")
    confidence = bool(confidence or thresholds or least_sure)
    job = replace(job, confidence=confidence, n_best=n_best, accept=thresholds)
    job = replace(job, spans=spans or written in TOOLS, keep_going=keep_going)
    # A bar would draw over labels that go to the same terminal.
    hidden = out is None and sys.stdout.isatty()
    with output(out) as write, progress(hidden=hidden) as report:

        def count(done: int) -> None:
            report("labeling sequences", done, 0)

        count(0)
        run = Labeling(job, inputs, reading, Writer(written), part_size, write, tell, count)
        if scheduler is None:
            return run.least_sure(least_sure) if least_sure else run.here(workers)
        clear_parts = run.on_cluster(scheduler, workers, parts)
    clear_parts()


def _thresholds(sequences: float | None, spans: float | None) -> tuple[float, float] | None:
    """`inf` accepts nothing: it is the threshold where data could not show a precision."""
    for flag, value in (("--accept", sequences), ("--accept-spans", spans)):
        if value is not None and not (0 <= value <= 1 or value == math.inf):
            raise InputError(f"{flag} {value:g} is not a probability from 0 to 1")
    if sequences is None:
        return None if spans is None else (math.inf, spans)
    return sequences, sequences if spans is None else spans
