"""`gugo clues`."""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer
from rich import box
from rich.table import Table

from ..corpus.jsonl import json_line
from ..corpus.records import shown
from ..errors import InputError, ModelError
from ..files.storage import load_model, reading
from . import options as shared
from .terminal import cell, console, note


def clues(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A folder from gugo train.")],
    limit: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many to list; 0 lists all.")
    ] = 30,
    label: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only clues that involve this label.")
    ] = None,
    match: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Only clues whose wording holds this text.")
    ] = None,
    as_json: shared.AsJson = False,
) -> None:
    """List a model's mined clues in words, heaviest first."""
    from ..learn.stored import unpack

    # The clues are read without the model's encoder, which is slow to load and needs torch.
    kind, config, arrays = load_model(model)
    if kind != "gugo":
        raise ModelError(f"{model} holds a model of kind {kind!r}, which has no mined clues")
    with reading(model):
        clue_set = unpack(config, arrays)
    if label is not None and label not in clue_set.labels:
        raise InputError(f"--label {shown(label)} is not one of {shown(clue_set.labels)}")
    filtered = label is not None or match is not None
    found = [
        clue
        for clue in clue_set.listed(None if filtered else limit or None)
        if (label is None or label in clue.labels)
        and (match is None or match.casefold() in clue.text.casefold())
    ][: limit or None]
    if as_json:
        sys.stdout.buffer.write(json_line([dataclasses.asdict(clue) for clue in found]).encode())
    elif not found:
        note("no clue matches" if filtered else "no clue passed the chi-square test in training")
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for name in ("weight", "count", "chi-square"):
            table.add_column(name, justify="right")
        table.add_column("clue", overflow="fold")
        for clue in found:
            figures = f"{clue.weight:+.2f}", f"{clue.count:,}", f"{clue.chi_square:,.1f}"
            table.add_row(*figures, cell(clue.text))
        console().print(table)
