"""Read a corpus from a file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Corpus:
    """Sequences of fragments, their labels, and the document that each belongs to."""

    fragments: list[list[str]]
    labels: list[list[str]] | None
    documents: list[int]


def read_corpus(path: str | os.PathLike[str]) -> Corpus:
    """Read UTF-8 JSON Lines or CoNLL columns."""
    lines = Path(path).read_text("utf-8-sig").split("\n")
    if Path(path).suffix == ".jsonl":
        rows = [json.loads(line) for line in lines if line.strip()]
        fragments = [row.get("fragments", row.get("sentences")) for row in rows]
        return Corpus(fragments, [row["labels"] for row in rows], list(range(len(rows))))
    blocks: list[list[list[str]]] = [[]]
    for line in lines:
        if line.strip(" \t"):
            blocks[-1].append(line.split("\t" if "\t" in line else " "))
        else:
            blocks.append([])
    blocks = [block for block in blocks if block]
    return Corpus(
        [[cells[0] for cells in block] for block in blocks],
        [[cells[-1] for cells in block] for block in blocks],
        list(range(len(blocks))),
    )
