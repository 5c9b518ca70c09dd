"""What every reader takes and gives."""

import re
import sys
import unicodedata
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ..errors import InputError
from .source import Source

Column = int | str

DOCUMENT_START = "-DOCSTART-"
_SPAN_LABEL = re.compile(r"O|[BIESLU]-\S.*|[BI]")
_REMEMBERED_IDS = 100_000


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None means: detect it."""

    format: str | None = None
    encoding: str | None = None
    text_column: Column | None = None
    label_column: Column | None = None
    sequence_column: Column | None = None
    document_column: Column | None = None
    header: bool | None = None
    labels: bool = True  # False leaves labels unread, so that a fault in them does not matter.
    prose: str = "text"  # The format for running text: "lines" suits a model of clauses.


@dataclass
class Record:
    """One sequence, as read."""

    reader: "Reader"
    line: int
    fragments: list[str]
    labels: list[str] | None = None
    document: int = 0
    marked: bool = False  # The file names this document; otherwise it is the sequence alone.
    ids: tuple[str, str] | None = None  # Of its document and itself, in a table that has ids.
    text: str | None = None  # The running text that the fragments were cut from.
    original: Any = None  # Whatever `reader.rewrite` needs to give the rest of the input back.


@dataclass
class Prediction:
    """What a model says of one sequence."""

    labels: list[str]
    confidence: list[float] | None = None
    details: dict[str, Any] = field(default_factory=dict)  # What only JSON can hold: spans.


class Reader(ABC):
    """One open file in one format."""

    format: str

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        self.options = options
        self.width = 0  # The number of columns, in the formats whose files differ in it.

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """The file's sequences, read as they are asked for."""

    @abstractmethod
    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """The record as it stood in the file, with the prediction put in."""

    def heading(self, confidence: bool) -> str:
        """What comes before the first rewritten record."""
        return ""

    def refuse_options(self, *names: str) -> None:
        """An option that this format cannot honour must not pass unnoticed."""
        for name in names:
            if getattr(self.options, name) is not None:
                raise InputError(
                    f"{self.source.name} is read as {self.format}, to which {option(name)} does "
                    "not apply; if it is something else, say so with --input-format (format=)"
                )


@dataclass
class Documents:
    """Numbers a file's documents from 0, by its markers; without them, a sequence is one."""

    marked: bool = False
    _index: int = -1
    _starts: bool = True

    def mark(self) -> None:
        self.marked = self._starts = True

    def assign(self, record: Record) -> Record:
        self._index += self._starts or not self.marked
        self._starts = False
        record.document, record.marked = self._index, self.marked
        return record


@dataclass
class Ids:
    """Follows a column of ids, in which an empty one continues the one above."""

    source: Source
    kind: str
    current: str = ""
    _seen: set[str] = field(default_factory=set)
    _warned: bool = False

    def changes(self, value: str, line: int) -> bool:
        if value in ("", self.current):
            return False
        if value in self._seen and not self._warned:
            self._warned = True
            warnings.warn(
                f"{self.source.at(line)}: {self.kind} {shown(value)} comes back after another, "
                f"and is read as a new {self.kind}; sort the file if the parts belong together",
                stacklevel=1,
            )
        if len(self._seen) < _REMEMBERED_IDS:
            self._seen.add(value)
        self.current = value
        return True

    def restart(self) -> None:
        self.current = ""
        self._seen.clear()


@dataclass
class LabelCheck:
    """A file labels every fragment or none."""

    source: Source
    _labeled: int | None = None
    _unlabeled: int | None = None

    def see(self, labeled: bool, line: int) -> None:
        if labeled:
            self._labeled = self._labeled or line
        else:
            self._unlabeled = self._unlabeled or line
        if self._labeled and self._unlabeled:
            raise self.source.fault(
                self._unlabeled, f"a label is missing, though line {self._labeled} is labeled"
            )


@lru_cache(maxsize=4096)
def clean_label(label: str) -> str:
    """Labels that look the same are the same class."""
    return sys.intern(unicodedata.normalize("NFC", label.strip()))


def is_span_label(text: str) -> bool:
    return _SPAN_LABEL.fullmatch(text) is not None


def column_index(source: Source, name: str, column: Column, width: int) -> int:
    """Check a column's number, which counts from 0, or from the end if it is negative."""
    if isinstance(column, str):
        raise InputError(
            f"{source.name} has no header with a column {shown(column)}; "
            f"give {option(name)} a number, counting from 0"
        )
    if not -width <= column < width:
        raise InputError(
            f"{source.name} has {width} columns, counted from 0, but {option(name)} is {column}"
        )
    return column % width


def option(name: str) -> str:
    """An option as the command line and Python spell it."""
    return f"--{name.replace('_', '-')} ({name}=)"


def shown(value: str | Sequence[str]) -> str:
    """Users' text for a message: short, quoted, and free of control characters."""
    if not isinstance(value, str):
        return ", ".join([shown(item) for item in value[:8]] + ["..."] * (len(value) > 8))
    return repr(value if len(value) <= 40 else value[:37] + "...")
