"""`gugo explain`."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..corpus.reading import read_records
from ..corpus.records import ReadOptions
from ..corpus.source import source_name
from ..display import wording
from ..display.page import explanation_page
from ..display.terminal import explanation_view
from ..errors import InputError
from ..jobs.runner import Job, Runner, as_part, in_parts
from ..tagger import Tagger
from ..tagger.explanation import Explanation
from . import options as shared
from .output import destination, output
from .terminal import console, note

_PART_SIZE = 500  # Fragments: the first table should not wait for much text that is never shown.


@shared.grouped(job=shared.job_options, reading=shared.read_options)
def explain(
    job: Job,
    path: Annotated[
        str,
        typer.Argument(
            metavar="INPUT", help="A file of fragments or running text; - is standard input."
        ),
    ],
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a page that steps through the moves instead."),
    ] = None,
    overturned: Annotated[
        bool, typer.Option("--overturned", help="Only where the search overturned the priors.")
    ] = False,
    limit: Annotated[
        int, typer.Option(min=0, max=10**9, metavar="N", help="Boards to show; 0 shows all.")
    ] = 50,
    clues: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Clues to list for a fragment, strongest first. [default: 3, or 8 in a page]",
        ),
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Show each fragment's prior, the clues that fired, and where the search overturned argmax."""
    shared.check_inputs([path])
    out = destination("--html", html, [path], job)
    found = _explanations(Runner(job), path, reading)
    wanted = (each for each in found if (each.overturned if overturned else each.squares))
    shown, count = itertools.islice(wanted, limit or None), 0
    if html is None:
        terminal = console()
        for explanation in shown:
            terminal.print(explanation_view(explanation, 3 if clues is None else clues, overturned))
            count += 1
    else:
        with output(out) as write:
            boards = list(shown)
            title = f"{Path(source_name(path)).name}, labeled by {Path(job.model).name}"
            write(explanation_page(boards, title, 8 if clues is None else clues))
        count = len(boards)
        note(f"wrote {wording.plural(count, 'board')} to {out or 'standard output'}")
    if count == 0:
        empty = f"{source_name(path)} holds no sequences"
        note("the search overturned no prior" if overturned else empty)
    elif count == limit and (overturned or next(wanted, None)):
        note(f"stopped after {wording.plural(limit, 'board')}; --limit 0 shows all")


def _explanations(runner: Runner, path: str, options: ReadOptions) -> Iterator[Explanation]:
    model, needs = runner.model, runner.needs
    if not isinstance(model, Tagger):
        raise InputError("an MM-Tag model has no priors or clues to explain")
    records = read_records(path, dataclasses.replace(options, labels=False, prose=needs.prose))
    before = 0
    for part in in_parts(records, _PART_SIZE, needs.whole_documents):
        for found in model.explain(*as_part(part), rules=runner.job.rules, search=runner.search):
            found.sequences = [before + index for index in found.sequences]
            yield found
        before += len(part)
