"""`gugo clues`."""

import dataclasses
import sys
from pathlib import Path

import click

from ..corpus.jsonl import json_line
from ..corpus.records import shown
from ..errors import InputError
from ..jobs.models import learned_clues
from ..text.spans import type_of, usual
from . import options
from .terminal import note, print_table


@click.command()
@click.argument("model", type=options.PATH)
@click.option("--limit", metavar="N", type=options.COUNT, default=30, help="How many; 0 lists all.")
@click.option("--label", metavar="NAME", help="Only clues that involve this label or span type.")
@click.option("--match", metavar="TEXT", help="Only clues whose wording holds this text.")
@click.option("--long-range", is_flag=True, help="Only clues over a whole sequence or document.")
@options.as_json
def clues(
    model: Path, limit: int, label: str | None, match: str | None, long_range: bool, as_json: bool
) -> None:
    """List a model's learned clues in words, heaviest first.

    MODEL is a folder from gugo train or gugo tune.
    """
    filtered = label is not None or match is not None or long_range
    labels, listed = learned_clues(model, None if filtered else limit or None)
    # A chain's clues name labels, and long-range ones span types.
    pairs = zip(labels, map(type_of, usual(labels)), strict=True)
    wanted = {name for pair in pairs if label in pair for name in pair}
    if label is not None and not wanted:
        raise InputError(f"--label {shown(label)} is not one of {shown(labels)}")
    found = [
        clue
        for clue in listed
        if (label is None or not wanted.isdisjoint(clue.labels))
        and not (long_range and clue.offsets)
        and (match is None or match.casefold() in clue.text.casefold())
    ][: limit or None]
    if as_json:
        sys.stdout.buffer.write(json_line([dataclasses.asdict(clue) for clue in found]).encode())
    elif not found:
        note("no clue matches" if filtered else "the model learned no clue")
    else:
        rows = [
            [
                f"{clue.weight:+.2f}",
                f"{clue.count:,}",
                f"{clue.chi_square:,.1f}" if clue.offsets else "-",
                clue.text,
            ]
            for clue in found
        ]
        print_table(["weight", "count", "chi-square", "clue"], rows, words=3)
