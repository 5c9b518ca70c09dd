"""`gugo explain`."""

import itertools
from contextlib import closing
from pathlib import Path

import click

from ..corpus.records import ReadOptions
from ..display import wording
from ..files.decoding import source_name
from ..jobs.evaluation import explain_file
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner
from ..tagger.explanation import BASELINES
from . import options
from .output import destination, output
from .terminal import console, note, tell


@click.command()
@options.job
@click.argument("path", metavar="INPUT")
@click.option(
    "--html", metavar="FILE", type=options.PATH, help="Write a page that steps through the moves."
)
@click.option("--overturned", is_flag=True, help="Only where the search changed a label.")
@click.option(
    "--against",
    type=click.Choice(list(BASELINES)),
    help="What a change is judged against: argmax, or Viterbi with no rule or long-range clue. "
    "[default: priors, unless they are flat]",
)
@click.option(
    "--limit", metavar="N", type=options.COUNT, default=50, help="Boards to show; 0 shows all."
)
@click.option(
    "--clues",
    metavar="N",
    type=options.COUNT,
    help="Clues to list for a fragment, strongest first. [default: 3, or 8 in a page]",
)
@options.search
@options.reading
def explain(
    job: Job,
    path: str,
    html: Path | None,
    overturned: bool,
    against: str | None,
    limit: int,
    clues: int | None,
    reading: ReadOptions,
) -> None:
    """Show why each label won.

    Each fragment has its prior, its move and the clues on it.
    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    INPUT is a file of fragments or running text; - is standard input.
    """
    from ..display.page import explanation_page
    from ..display.terminal import explanation_view

    check_inputs([path])
    out = destination("--html", html, [path], job)
    runner = Runner(job)
    with closing(explain_file(runner, path, reading, against, tell)) as found:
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
