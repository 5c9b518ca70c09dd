"""`gugo explain`."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from ..atomic import replace_file
from ..corpus.reading import read_records
from ..corpus.records import ReadOptions
from ..display import wording
from ..display.page import explanation_page
from ..display.terminal import explanation_view
from ..errors import InputError
from ..explanation import Explanation
from ..rules import as_rules
from ..tagger import Tagger
from . import options as shared
from .jobs import Job, Runner, as_part, in_parts
from .terminal import console, note

_PART_SIZE = 500  # Fragments: the first table should not wait for much text that is never shown.


def explain(
    model: shared.ModelName,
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
    rules: shared.RulesFile = None,
    search: shared.Search = shared.SearchName.default,
    simulations: shared.Simulations = None,
    seed: shared.Seed = None,
    device: shared.Device = None,
    scheme: shared.Scheme = None,
    input_format: shared.InputFormat = None,
    encoding: shared.Encoding = None,
    text_column: shared.TextColumn = None,
    label_column: shared.LabelColumn = None,
    sequence_column: shared.SequenceColumn = None,
    document_column: shared.DocumentColumn = None,
    header: shared.Header = None,
) -> None:
    """Show each fragment's prior, the clues that fired, and where the search overturned argmax."""
    if html is not None and html.is_file() and Path(path).is_file() and html.samefile(path):
        raise InputError(f"--html {html} would replace the input; choose another name")
    options = shared.read_options(
        input_format, encoding, text_column, label_column, sequence_column, document_column, header
    )
    job = Job(model, device, scheme, as_rules(rules), search.value, simulations, seed)
    found = _explanations(Runner(job), path, options)
    wanted = (each for each in found if (each.overturned if overturned else each.squares))
    shown, count = itertools.islice(wanted, limit or None), 0
    if html is None:
        terminal = console()
        for explanation in shown:
            terminal.print(explanation_view(explanation, 3 if clues is None else clues, overturned))
            count += 1
    else:
        with replace_file(html) as temporary:
            boards = list(shown)
            title = f"{Path(path).name}, labeled by {Path(model).name}"
            page = explanation_page(boards, title, 8 if clues is None else clues)
            temporary.write_text(page, encoding="utf-8")
        count = len(boards)
        note(f"wrote {wording.plural(count, 'board')} to {html}")
    if count == 0:
        note("the search overturned no prior" if overturned else f"{path} holds no sequences")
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
