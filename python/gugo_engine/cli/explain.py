"""`gugo explain`."""

import enum
import itertools
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.records import ReadOptions
from ..display import wording
from ..files.decoding import source_name
from ..jobs.evaluation import explain_file
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner
from ..tagger.explanation import BASELINES
from . import options as shared
from .output import destination, output
from .terminal import console, note, tell

Baseline = enum.StrEnum("Baseline", BASELINES)  # type: ignore[misc]


@shared.grouped(job=shared.model_options, search=shared.search_options, reading=shared.read_options)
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
        bool, typer.Option("--overturned", help="Only where the search changed a label.")
    ] = False,
    against: Annotated[
        Baseline | None,
        typer.Option(
            help="What a change is judged against: argmax, or Viterbi with no rule or long-range "
            "clue. [default: priors, unless they are flat]"
        ),
    ] = None,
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
    search: dict[str, Any],
    reading: ReadOptions,
) -> None:
    """Show why each label won. Each fragment has its prior, its move and the clues on it."""
    from ..display.page import explanation_page
    from ..display.terminal import explanation_view

    check_inputs([path])
    out = destination("--html", html, [path], job)
    runner = Runner(replace(job, **search))
    with closing(explain_file(runner, path, reading, against and against.value, tell)) as found:
        wanted = (each for each in found if (each.overturned if overturned else each.squares))
        shown, count = itertools.islice(wanted, limit or None), 0
        if html is None:
            terminal = console()
            for each in shown:
                terminal.print(explanation_view(each, 3 if clues is None else clues, overturned))
                count += 1
        else:
            with output(out) as write:
                boards = list(shown)
                title = f"{Path(source_name(path)).name}, labeled by {Path(job.model.name).name}"
                write(explanation_page(boards, title, 8 if clues is None else clues))
            count = len(boards)
            note(f"wrote {wording.plural(count, 'board')} to {out or 'standard output'}")
        if count == 0 and overturned:
            note("the search overturned nothing")
        elif count == limit > 0 and (overturned or next(wanted, None)):
            note(f"stopped after {wording.plural(limit, 'board')}; --limit 0 shows all")
