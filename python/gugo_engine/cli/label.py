"""`gugo label`."""

import dataclasses
import enum
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..corpus.reading import format_of_name, read_records
from ..corpus.records import Prediction, ReadOptions, Record
from ..corpus.source import source_name
from ..corpus.writing import Writer
from ..errors import InputError
from ..jobs.runner import PART_SIZE, Job, Needs, Runner, as_part, in_parts
from . import options as shared
from .output import destination, output
from .terminal import note, progress


class OutputFormat(enum.StrEnum):
    jsonl = "jsonl"
    conll = "conll"
    conllu = "conllu"
    csv = "csv"
    tsv = "tsv"
    same = "same"


@shared.grouped(job=shared.job_options, reading=shared.read_options)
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
    spans: Annotated[bool, typer.Option("--spans", help="List the spans, in JSON Lines.")] = False,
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
    reading: ReadOptions,
) -> None:
    """Label files with a model. Any labels in them are ignored."""
    if workers is not None and scheduler != "local":
        raise InputError("--workers needs --scheduler local")
    if parts is not None and scheduler is None:
        raise InputError("--parts needs --scheduler")
    shared.check_inputs(inputs)
    out = destination("--out", out, inputs, job)
    written = format or (out and format_of_name(out)) or "jsonl"
    if spans and written not in ("jsonl", "same"):
        raise InputError(f"--spans needs JSON Lines; {written} output cannot hold them")
    writer = Writer(written)
    job = dataclasses.replace(job, spans=spans, confidence=confidence)

    def read(needs: Needs) -> Iterator[list[Record]]:
        options = dataclasses.replace(reading, labels=False, prose=needs.prose)
        records = (record for path in inputs for record in _noting_none(path, options))
        return in_parts(records, part_size, needs.whole_documents)

    if scheduler is None:
        with output(out) as write:
            runner = Runner(job)
            _write(
                ((part, runner(as_part(part))) for part in read(runner.needs)), writer, write, out
            )
        return

    from ..jobs.cluster import Cluster
    from ..jobs.parts import SavedParts

    if parts is None and out is not None and (out.is_file() or not out.exists()):
        parts = out.with_name(out.name + ".parts")
    saved = SavedParts(parts, job)
    with output(out) as write, Cluster(scheduler, workers, job, note) as cluster:
        _write(cluster.label(read(cluster.needs), saved), writer, write, out)
    if saved.reused:
        note(f"{saved.reused:,} finished parts were taken from {parts}")
    saved.clear()


def _noting_none(path: str, options: ReadOptions) -> Iterator[Record]:
    empty = True
    for record in read_records(path, options):
        empty = False
        yield record
    if empty:
        note(f"{source_name(path)} holds no sequences")


def _write(
    results: Iterable[tuple[list[Record], list[Prediction]]],
    writer: Writer,
    write: Callable[[str], None],
    out: Path | None,
) -> None:
    # A bar would draw over labels that go to the same terminal.
    with progress(hidden=out is None and sys.stdout.isatty()) as report:
        done = 0
        report("labeling sequences", done, 0)
        for records, predictions in results:
            write("".join(map(writer.text, records, predictions)))
            done += len(records)
            report("labeling sequences", done, 0)
