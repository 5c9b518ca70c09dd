"""The files that a job reads: checked first, then read whole or a part at a time."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from ..corpus.reading import Corpus, Tally, as_corpus, read_blocks, read_records
from ..corpus.records import Block, ReadOptions, option
from ..errors import InputError
from ..files.decoding import source_name

# Fragments: enough to batch well and to dwarf a cluster's cost for a task, and little to lose.
PART_SIZE = 20_000

Tell = Callable[[str], None]  # Takes one line on what a job read or did.
AnyBlock = TypeVar("AnyBlock", bound=Block)


def check_inputs(inputs: Sequence[str]) -> None:
    """A slip in the last name should not wait for the model, or for the files before it."""
    if inputs.count("-") > 1:
        raise InputError("standard input can be read only once")
    for path in (Path(name) for name in inputs if name != "-"):
        if not path.exists():
            raise InputError(f"{path}: No such file or directory")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file in it")


def read_labeled(path: str, options: ReadOptions, tell: Tell) -> tuple[Corpus, list[list[Any]]]:
    """A corpus that must have labels, and those."""
    corpus = as_corpus(read_records(path, options))
    return corpus, labels_of(path, corpus, tell)


def labels_of(path: str, corpus: Corpus, tell: Tell) -> list[list[Any]]:
    if not any(corpus.fragments):
        raise InputError(f"{source_name(path)} holds no sequences")
    tell(f"read {corpus.summary}")
    if corpus.labels is None:
        raise InputError(
            f"{source_name(path)} has no labels that could be found; if it has some, say where "
            f"with {option('label_column')} or --input-format"
        )
    return corpus.labels


def blocks_of(
    paths: Sequence[str], options: ReadOptions, tell: Tell
) -> Generator[Block, bool | None, None]:
    """The files' sequences as they are asked for. A file is told of at its end, or when True is
    sent to stop early."""
    for path in paths:
        tally, empty = Tally(), True
        for block in read_blocks(path, options):
            tally.add(block)
            empty = False
            if (yield block):
                return tell(f"read the start of {tally}")
        tell(f"note: {source_name(path)} holds no sequences" if empty else f"read {tally}")


def in_parts(
    blocks: Iterable[AnyBlock], size: int, whole_documents: bool
) -> Iterator[list[AnyBlock]]:
    """Runs of about `size` fragments. A document is cut only where no clue needs it whole."""
    part: list[AnyBlock] = []
    count = 0
    for block in blocks:
        if count >= size and not (whole_documents and _same_document(part[-1], block)):
            yield part
            part, count = [], 0
        part.append(block)
        count += block.size or 1
    if part:
        yield part


def groups_of(blocks: Sequence[Block]) -> list[int]:
    """Each sequence's document, counted within the part."""
    groups = [0]
    for before, block in pairwise(blocks):
        groups.append(groups[-1] + (not _same_document(before, block)))
    return groups


def _same_document(one: Block, other: Block) -> bool:
    return one.reader is other.reader and one.document == other.document
