"""Open a corpus file in whichever format it has."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from ..errors import InputError
from .conll import ConllReader, LinesReader, sample_rows, usual_width
from .conllu import ConlluReader, is_conllu_line
from .jsonl import JsonReader
from .layout import find_grid, names_two_roles
from .records import Column, Reader, ReadOptions, Record, is_span_label
from .source import Source, open_source
from .table import TableReader
from .text import TextReader

READERS: dict[str, type[Reader]] = {
    "conll": ConllReader,
    "conllu": ConlluReader,
    "jsonl": JsonReader,
    "csv": TableReader,
    "tsv": TableReader,
    "lines": LinesReader,
    "text": TextReader,
}
_EXTENSIONS = {
    **dict.fromkeys((".conll", ".iob", ".iob2", ".bio"), "conll"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    ".conllu": "conllu",
    ".csv": "csv",
    ".tsv": "tsv",
}
# Enough of an opening to tell JSON from a first word that is a bracket.
_JSON = re.compile(
    r"""\s* (?: \[\] \s* )*
    (?: \{ \s* "[^"]*" \s* :            # {"fragments":
      | \[ \s* \{ \s* (?: " | $ )       # [{"
      | \[ \s* \[? "(?: [^"\\\n] | \\. )*" [ ]* [,\]]    # ["a", or [["a",
    )""",
    re.VERBOSE,
)
_TAG = re.compile(r"[A-Z][A-Z0-9_$|+-]*")


@dataclass(repr=False)
class Corpus:
    """Sequences of fragments, their labels, and the index of each one's document."""

    fragments: list[list[str]]
    labels: list[list[str]] | None
    documents: list[int]

    def __len__(self) -> int:
        return len(self.fragments)

    def __repr__(self) -> str:
        labels = "no" if self.labels is None else len(set().union(*self.labels))
        return (
            f"<Corpus: {len(self):,} sequences, {sum(map(len, self.fragments)):,} fragments, "
            f"{len(set(self.documents)):,} documents, {labels} labels>"
        )


def read_corpus(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    encoding: str | None = None,
    text_column: Column | None = None,
    label_column: Column | None = None,
    sequence_column: Column | None = None,
    document_column: Column | None = None,
    header: bool | None = None,
) -> Corpus:
    """Read CoNLL columns, CoNLL-U, JSON Lines, CSV, TSV or plain text, gzipped or not.

    Whatever is not given is detected. A column is a name, or a number that counts from 0;
    `header` says whether a table has one. A fault raises `InputError` with the file, the line
    and the cause, and a guess or a skipped title gives a warning.
    """
    columns = (text_column, label_column, sequence_column, document_column)
    for column in columns:
        if column is not None and type(column) not in (int, str):
            raise InputError(f"a column is a name or a number, not {column!r}")
    return as_corpus(read_records(path, ReadOptions(format, encoding, *columns, header)))


def as_corpus(records: Iterable[Record]) -> Corpus:
    """A file's sequences, gathered."""
    fragments, labels, documents = [], [], []
    unlabeled = False
    for record in records:
        fragments.append(record.fragments)
        labels.append(record.labels or [])
        documents.append(record.document)
        unlabeled |= record.labels is None and bool(record.fragments)
    # CoNLL-U fills a field that nobody annotated with underscores.
    unlabeled |= set().union(*labels) == {"_"}
    return Corpus(fragments, None if unlabeled else labels, documents)


def read_records(path: str | os.PathLike[str], options: ReadOptions) -> Iterator[Record]:
    """A file's sequences, one at a time."""
    if options.format is not None and options.format not in READERS:
        raise InputError(f"format: {options.format!r} is not one of {', '.join(READERS)}")
    with open_source(path, options.encoding) as source:
        filled = [line for line in source.head if line[1].strip()]
        if len(filled) > 1 and re.fullmatch(r"```\w*\s*", filled[0][1]) and options.format is None:
            raise source.fault(filled[0][0], "a Markdown code fence; remove it and its closing one")
        yield from READERS[options.format or _detect(source, options)](source, options).records()


def format_of_name(name: str | os.PathLike[str]) -> str | None:
    """The format that a file's extension stands for."""
    return _EXTENSIONS.get(PurePath(os.fspath(name).lower().removesuffix(".gz")).suffix)


def _detect(source: Source, options: ReadOptions) -> str:
    named = format_of_name(source.name)
    lines = [line for _, line in source.head if line.strip()]
    if named in ("jsonl", "conllu", "csv"):
        return named
    if named is None and _JSON.match("".join(lines[:3])):
        return "jsonl"
    if is_conllu_line(next((line for line in lines if not line.startswith("#")), "")):
        return "conllu"
    columns = (options.text_column, options.label_column)
    by_name = any(isinstance(column, str) for column in columns)
    by_id = options.sequence_column is not None or options.document_column is not None
    grid = find_grid(source, options)
    if by_name or by_id or names_two_roles(grid) or (named == "tsv" and grid and grid.header):
        return "csv"
    rows, tabs = sample_rows(source)
    if tabs:
        return "conll"
    if grid and grid.width > 1 and _ends_in_span_labels([cells for _, cells in grid.body]):
        return "csv"
    width = usual_width(rows)
    if width == 1:
        spaced = [row for row in rows if len(row) > 1]
        if not spaced or any(is_span_label(row[-1]) for row in spaced if len(row) == 2):
            return "conll"
        # Mostly single words are a word a line, `San Remo` among them.
        return "lines" if named or 2 * len(spaced) < len(rows) else options.prose
    if named or columns != (None, None):
        return "conll"
    # Clauses hold spaces, so only tabs could have parted them from labels.
    if options.prose == "lines" or not _are_columns(rows, width, options.labels):
        return options.prose
    return "conll"


def _ends_in_span_labels(rows: list[list[str]]) -> bool:
    return 2 * sum(len(row) > 1 and is_span_label(row[-1]) for row in rows) > len(rows)


def _are_columns(rows: list[list[str]], width: int, labeled: bool) -> bool:
    """Running text has lines of all lengths, which end in words or punctuation, not in labels."""
    lasts = [row[-1] for row in rows if len(row) == width]
    spans = sum(is_span_label(last) and last not in ("B", "I") for last in lasts)
    if 2 * spans >= len(lasts) and 4 * spans >= len(rows):
        return True
    if len(rows) == 1 or 2 * len(lasts) < len(rows):
        return False
    if 2 * sum(bool(is_span_label(last) or _TAG.fullmatch(last)) for last in lasts) > len(lasts):
        return True
    words = [last for last in lasts if last[-1].isalnum()]
    # Pairs may be words with their labels, or people's names: it depends on what is asked for.
    repeats = 2 * len(set(words)) <= len(words) or (labeled and width == 2)
    return repeats and 10 * len(lasts) >= 9 * len(rows) and 2 * len(words) > len(lasts)
