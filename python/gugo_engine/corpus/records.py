"""What every reader takes and gives."""

import re
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..files.decoding import Line
from ..text.spans import Span, SpanLabels
from ..text.words import DEFAULT_CUT, word_offsets

Column = int | str
Columns = Iterable[Column]

DOCUMENT_START = "-DOCSTART-"
OWN_COLUMNS = ["sequence", "fragment", "label"]  # Of the tables that `gugo label` makes.
_REMEMBERED_IDS = 100_000
is_count = re.compile(r"[0-9]{1,9}").fullmatch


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
    feature_columns: tuple[Column, ...] = ()
    label_names: tuple[str, ...] | None = None
    classes: tuple[str, ...] = ()  # The model's, by which a column of labels is known.
    cut: str | None = None  # How running text is cut into words; else as its spans need.
    offsets: str | None = None  # What the offsets of spans count, as `offsets.Counting` spells it.


@dataclass
class Layout:
    """How one file is read: all that `layout.find_layout` decides."""

    name: str
    options: ReadOptions
    format: str
    container: str = ""  # Parquet or Arrow, where the lines come from one.
    delimiter: str = ","
    quoted: bool = False  # CoNLL columns that a spreadsheet put in quotes.
    width: int = 0
    names: list[str] | None = None  # The header's cells.
    start: int = 0  # The line of the header, or else of the first row.
    marked: bool = False  # Whether some line marks a document.
    parted: bool = False  # Whether some line stands between two rows of CoNLL columns.
    commented: bool = False  # Whether most sequences stand below a line that starts with `# `.
    text: int = 0
    label: int | None = None
    sequence: int | None = None
    document: int | None = None
    counter: int | None = None  # A column that numbers each sequence's fragments.
    features: dict[str, int] = field(default_factory=dict)
    last_cells: frozenset[str] = frozenset()  # Those of the rows that have the full width.
    row: str = "fragment"  # What a table's row holds: a fragment, "words", or running "text".
    array: bool = False  # One JSON array, not a value a line.
    label_key: str | None = None  # The JSON key with a label for each fragment.
    span_key: str | None = None  # Or else that of the spans,
    text_key: str | None = None  # and of the text or tokens that they count.
    offsets: str = "characters"  # What they count.
    span_example: Any = None  # One of the spans, whose shape the output takes.
    target: str | None = None  # Which of a Label Studio task's several texts is read.
    left_out: Counter[str] = field(default_factory=Counter)  # Rows that are not gold, by reason.
    roles: list[str] = field(default_factory=list)  # In words, for the summary.

    @property
    def table(self) -> bool:
        return self.format not in ("conll", "lines")

    @property
    def own(self) -> bool:
        """Whether `gugo label` made this table, and did not just fill in someone else's."""
        names = [name for name in self.names or () if name not in ("document", "confidence")]
        return names == OWN_COLUMNS and not self.container

    def at(self, line: int | None) -> str:
        return f"{self.name}, {'row' if self.container else 'line'} {line}" if line else self.name

    def fault(self, line: int | None, cause: str, *options: str) -> InputError:
        """`options` are those that settle it."""
        mend = f"; settle it with {' and '.join(map(option, options))}" if options else ""
        return InputError(f"{self.at(line)}: {cause}{mend}")

    def warn(self, line: int | None, doubt: str, *options: str) -> None:
        warnings.warn(str(self.fault(line, doubt, *options)), stacklevel=1)

    def column(self, role: str, number: int) -> int:
        """Check a column's number, which counts from 0, or from the end if it is negative."""
        if not -self.width <= number < self.width:
            raise self.fault(None, f"{self.width} columns, so no column {number}, from 0", role)
        return number % self.width

    def called(self, column: Column) -> str:
        if isinstance(column, str):
            return shown(column)
        return f"column {shown(self.names[column]) if self.names else column}"

    def describe(self, roles: dict[str, Any], features: Columns, every: Columns) -> None:
        """Put in words which column plays each role, and which of `every` plays none."""
        used = {key: role for role, key in roles.items() if self.options.labels or role != "labels"}
        used |= dict.fromkeys(features, "a feature")
        self.roles = [f"{used[key]} from {self.called(key)}" for key in used if key is not None]
        self.roles += [f"{self.called(key)} unread" for key in every if key not in used][:5]


@dataclass
class Block:
    """Where one sequence stands, and its part of the file. It can be sent to another process."""

    reader: "Reader"
    line: int
    raw: Any  # Whatever the reader needs to parse it, and to give the rest of the input back.
    size: int  # About how many fragments it holds.
    document: int = 0
    marked: bool = False  # The file names this document; otherwise it is the sequence alone.
    ids: tuple[str, str] | None = None  # Of its document and itself, in a table that has ids.

    @property
    def where(self) -> str:
        return self.reader.layout.at(self.line)

    def record(self) -> "Record":
        self.reader.parse(record := Record(**vars(self)))
        return record


@dataclass
class Record(Block):
    """One sequence, as read. A missing label is empty, and an unknown one None."""

    fragments: list[str] = field(default_factory=list)
    labels: list[Any] | None = None
    lines: Sequence[int] = ()  # Each fragment's line, unless they share one.
    features: dict[str, list[Any]] = field(default_factory=dict)  # By column, then fragment.
    text: str | None = None  # The running text that the fragments were cut from.
    offsets: list[tuple[int, int]] = field(default_factory=list)
    # The file's own spans, over the characters of `text` or else over the fragments. A type of
    # None marks a stretch whose label is unknown.
    annotated: list[tuple[int, int, str | None]] = field(default_factory=list)
    complete: bool = False  # Whether the rest of the sequence is known to hold no span.
    spans: list[Span] | None = None  # Over the fragments, of every depth.
    doubts: list[tuple[str, str]] = field(default_factory=list)  # A kind of doubt, and a case.

    @property
    def inputs(self) -> list[Any]:
        """The fragments as a model takes them: with feature columns, as dicts."""
        if not self.features:
            return self.fragments
        rows = zip(self.fragments, *self.features.values(), strict=True)
        return [dict(zip(("text", *self.features), row, strict=True)) for row in rows]

    def cut(self, text: str) -> None:
        self.set_words(text, word_offsets(text, self.reader.layout.options.cut or DEFAULT_CUT))

    def set_words(self, text: str, offsets: list[tuple[int, int]]) -> None:
        self.text, self.offsets = text, offsets
        self.fragments = [text[start:stop] for start, stop in offsets]


@dataclass
class Prediction:
    """What a model says of one sequence."""

    labels: list[str]
    confidence: list[float] | None = None
    details: dict[str, Any] = field(default_factory=dict)  # What only JSON can hold: spans.

    @property
    def spans(self) -> list[Span]:
        """Those of the details, which may nest, or else those that the labels mark."""
        listed = [(s["start"], s["stop"], s["type"]) for s in self.details.get("spans", ())]
        return listed or SpanLabels(set(self.labels)).spans(self.labels)


class Reader(ABC):
    """One file in one format. It keeps nothing open."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    @abstractmethod
    def blocks(self, lines: Iterable[Line]) -> Iterator[Block]:
        """Find where sequences and documents start, with as little work as that takes."""

    @abstractmethod
    def parse(self, record: Record) -> None:
        """Fill in a record from its block."""

    @abstractmethod
    def rewrite(self, record: Record, prediction: Prediction) -> str:
        """The record as it stood in the file, with the prediction put in."""

    def heading(self, confidence: bool) -> str:
        """What comes before the first rewritten record."""
        return ""


class Documents:
    """Numbers a file's documents from 0, by its markers and ids; else a sequence is one."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._marked = layout, layout.marked
        self._index, self._starts, self._warned = -1, True, False
        self._count = -1
        self._ids = {"document": "", "sequence": ""}
        self._seen: dict[str, set[str]] = {"document": set(), "sequence": set()}

    def mark(self, line: int) -> None:
        if not self._marked and self._index > 0:
            self._layout.warn(line, "the first mark of a document; each sequence above is its own")
        self._marked = self._starts = True

    def changes(self, kind: str, value: str, line: int) -> bool:
        """Follow the ids of documents or of sequences. An empty one continues the one above."""
        if value in ("", self._ids[kind]):
            return False
        if value in self._seen[kind] and not self._warned:
            self._warned = True
            doubt = f"{kind} {shown(value)} comes back after another, and is read as a new {kind}"
            self._layout.warn(line, f"{doubt}; sort the file if the parts belong together")
        if len(self._seen[kind]) < _REMEMBERED_IDS:
            self._seen[kind].add(value)
        self._ids[kind] = value
        if kind == "document":
            self.mark(line)
            self._ids["sequence"], self._seen["sequence"] = "", set()
        return True

    def row_starts(self, cells: Sequence[str], line: int) -> bool:
        """Whether a row's ids start a sequence."""
        columns = {"document": self._layout.document, "sequence": self._layout.sequence}
        ids = [(kind, cells[i]) for kind, i in columns.items() if i is not None and i < len(cells)]
        starts = sum(self.changes(kind, value, line) for kind, value in ids) > 0
        if (counter := self._layout.counter) is not None and is_count(cell := cells[counter]):
            starts, self._count = starts or int(cell) <= self._count, int(cell)
        return starts

    def assign(self, block: Block) -> Block:
        self._index += self._starts or not self._marked
        self._starts = False
        block.document, block.marked = self._index, self._marked
        if self._layout.sequence is not None:
            block.ids = self._ids["document"], self._ids["sequence"]
        return block


def option(name: str) -> str:
    """An option, and any value after a space, as the command line and Python spell it."""
    name, space, value = name.partition(" ")
    if name == "feature_columns":
        return "--feature-column (feature_columns=), which a trained model may have set"
    flag = "input_format" if name == "format" else name
    return f"--{flag.replace('_', '-')}{space}{value} ({name}={value and repr(value)})"


def shown(value: str | Sequence[str]) -> str:
    """Users' text for a message: short, quoted, and free of control characters."""
    if not isinstance(value, str):
        return ", ".join([shown(item) for item in value[:8]] + ["..."] * (len(value) > 8))
    return repr(value if len(value) <= 40 else value[:37] + "...")
