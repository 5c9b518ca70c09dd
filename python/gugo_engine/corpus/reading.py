"""Open a corpus file in whichever format it has."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..files.decoding import PathName
from ..text.spans import Span
from .conll import ConllReader
from .conllu import ConlluReader
from .jsonl import JsonReader, TextReader
from .labels import checked
from .layout import find_layout
from .records import Block, Column, Reader, ReadOptions, Record
from .source import open_source
from .spanned import label_by_spans
from .table import TableReader

READERS: dict[str, tuple[type[Reader], str]] = {
    "conll": (ConllReader, "CoNLL columns"),
    "conllu": (ConlluReader, "CoNLL-U"),
    "jsonl": (JsonReader, "JSON"),
    "csv": (TableReader, "CSV"),
    "tsv": (TableReader, "TSV"),
    "sentences": (TableReader, "CSV"),
    "lines": (ConllReader, "a fragment a line"),
    "text": (TextReader, "running text"),
}


@dataclass(repr=False)
class Corpus:
    """Sequences of fragments, their labels, each one's document, and how the file was read.

    Where the file lists spans, `spans` holds each sequence's `(start, stop, type)`, counted in
    fragments. They may nest, and `labels` then mark the outer ones.
    """

    fragments: list[list[Any]]
    labels: list[list[Any]] | None
    documents: list[int]
    summary: str = field(default="", compare=False)
    spans: list[list[Span]] | None = None

    def __len__(self) -> int:
        return len(self.fragments)

    def __repr__(self) -> str:
        labels = "no" if self.labels is None else len(set().union(*self.labels) - {None})
        sizes = f"{len(self):,} sequences, {sum(map(len, self.fragments)):,} fragments"
        return f"<Corpus: {sizes}, {len(set(self.documents)):,} documents, {labels} labels>"


class Tally:
    """Counts one file's blocks or records. As a string, it is one line on how they were read."""

    def __init__(self) -> None:
        self._last: Block | None = None
        self._sequences = 0
        self.labels: set[str | None] = set()

    def add(self, block: Block) -> None:
        self._last, self._sequences = block, self._sequences + 1
        self.labels.update(getattr(block, "labels", None) or ())

    def __str__(self) -> str:
        if self._last is None:
            return "no sequences"
        layout = self._last.reader.layout
        how = [layout.container or READERS[layout.format][1]]
        how += ["a sentence a row"] * (layout.row != "fragment")
        how += layout.roles if layout.width != 1 or layout.names else []
        counts = {"sequence": self._sequences, "document": self._last.document + 1}
        counts |= {"label": len(self.labels - {None})} if layout.options.labels else {}
        found = (f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        parts = [how, found, (f"{n:,} {reason}" for reason, n in layout.left_out.items())]
        return f"{layout.name}: {'; '.join(filter(None, map(', '.join, parts)))}"


def read_corpus(
    path: PathName,
    *,
    format: str | None = None,
    encoding: str | None = None,
    text_column: Column | None = None,
    label_column: Column | None = None,
    sequence_column: Column | None = None,
    document_column: Column | None = None,
    header: bool | None = None,
    feature_columns: Sequence[Column] = (),
    label_names: Sequence[str] | None = None,
    offsets: str | None = None,
) -> Corpus:
    """Read CoNLL columns, CoNLL-U, JSON, CSV, TSV, Parquet, Arrow or plain text.

    Whatever is not given is detected, and `Corpus.summary` says how. A column is a name, or a
    number that counts from 0; `header` says whether a table has one. With `feature_columns`, each
    fragment is a dict of those and "text". `label_names` names integer labels, and `offsets` says
    what the offsets of spans count, such as "utf-16". A fault raises `InputError` with the file,
    the line and the cause, and a doubtful reading gives a warning.
    """
    columns = (text_column, label_column, sequence_column, document_column)
    features = (feature_columns,) if isinstance(feature_columns, Column) else (*feature_columns,)
    for column in (*(column for column in columns if column is not None), *features):
        if type(column) not in (int, str):
            raise InputError(f"a column is a name or a number, not {column!r}")
    names = None if label_names is None else tuple(label_names)
    if isinstance(label_names, str) or not all(isinstance(n, str) and n for n in names or ()):
        raise InputError("label_names: give a list of names, in the order of their numbers")
    options = ReadOptions(
        format,
        encoding,
        *columns,
        header,
        feature_columns=features,
        label_names=names,
        offsets=offsets,
    )
    return as_corpus(read_records(path, options))


def as_corpus(records: Iterable[Record]) -> Corpus:
    """A file's sequences, gathered."""
    fragments, labels, spans, documents, tally = [], [], [], [], Tally()
    for record in records:
        fragments.append(record.inputs)
        labels.append(record.labels or [])
        spans.append(record.spans)
        documents.append(record.document)
        tally.add(record)
    # CoNLL-U fills a field that nobody annotated with underscores.
    if unlabeled := any(fragments) and tally.labels - {None} <= {"_"}:
        tally.labels.clear()
    listed = None if unlabeled or not spans or None in spans else [row or [] for row in spans]
    return Corpus(fragments, None if unlabeled else labels, documents, str(tally), listed)


def read_records(path: PathName, options: ReadOptions) -> Iterator[Record]:
    """A file's sequences, one at a time."""
    records = (block.record() for block in read_blocks(path, options))
    if options.labels and (first := next(records, None)):
        layout, every = first.reader.layout, [first, *records]
        if layout.span_example is not None:
            label_by_spans(every, layout)
        yield from checked(every, layout)
    yield from records


def read_blocks(path: PathName, options: ReadOptions) -> Iterator[Block]:
    """A file's sequences, found but not yet parsed."""
    if options.format is not None and options.format not in READERS:
        raise InputError(f"format: {options.format!r} is not one of {', '.join(READERS)}")
    if "text" in options.feature_columns:
        raise InputError("a feature column cannot be called 'text'; give its number")
    with open_source(path, options) as (source, layout):
        layout = find_layout(source, layout)
        yield from READERS[layout.format][0](layout).blocks(source)
