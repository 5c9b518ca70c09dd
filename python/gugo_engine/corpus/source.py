"""A file's numbered lines, or Parquet's and Arrow's rows, read once, so that pipes work too."""

import contextlib
import json
import os
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import chain
from typing import Any

from ..errors import InputError, MissingExtraError
from ..files.decoding import Line, PathName, open_bytes, read_again, read_lines, source_name
from ..files.spreadsheets import row_line
from .records import Layout, ReadOptions

# Input to be labeled streams, so only this many lines and characters wait for its layout.
_FILE_HEAD = 50_000, 5_000_000
_PIPE_HEAD = 2000, 1_000_000
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-1")
_ARROW = (b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff")  # The last is Arrow's stream.


class Source:
    """Lines to iterate over once. The layout is found from `head`: all, if labels are read."""

    def __init__(self, lines: Iterator[Line], options: ReadOptions, path: str | None) -> None:
        self.rest, self._encoding, self._path = lines, options.encoding, path
        self.head: list[Line] = list(lines) if options.labels else []
        count, size = _FILE_HEAD if path else _PIPE_HEAD
        for line in lines:
            self.head.append(line)
            size -= len(line[1])
            if size < 0 or len(self.head) == count:
                return
        self._path = None

    def __iter__(self) -> Iterator[Line]:
        return chain(self.head, self.rest)

    def every_line(self, *sought: str) -> Iterator[str]:
        """As `read_again` gives them where the file allows that, or else the head."""
        lines = read_again(self._path, self._encoding, sought) if self._path else self.head
        return (line for _, line in lines)


@contextlib.contextmanager
def open_source(path: PathName, options: ReadOptions) -> Iterator[tuple[Source, Layout]]:
    """Open a file, or standard input for `-`. The layout is yet to be filled in."""
    with open_bytes(path) as stream:
        name, start = os.fsdecode(path), stream.peek(8)
        layout = Layout(source_name(name), options, options.format or "")
        if start.startswith(_NOT_TEXT):
            raise InputError(f"{name} is a workbook, archive or PDF; save it as CSV or JSON Lines")
        if name.endswith(".spacy"):
            raise InputError(f"{name} is spaCy's DocBin; save each Doc's to_json() as JSON Lines")
        if start.startswith(_ARROW):
            yield Source(_arrow_lines(stream, layout), options, None), layout
        else:
            # Standard input cannot be opened again at its start, even where it is a file.
            again = stream.seekable() and name != "-" and not name.startswith("/dev/")
            lines = read_lines(stream, layout.name, options.encoding)
            yield Source(lines, options, name if again else None), layout


def _arrow_lines(stream: BufferedReader, layout: Layout) -> Iterator[Line]:
    """Rows as JSON Lines, or as CSV if flat, with classes by the names that Hugging Face saved."""
    try:
        import pyarrow
        from pyarrow import ipc, parquet
    except ImportError:
        mend = "pip install 'gugo_engine[arrow]'"
        raise MissingExtraError(f"{layout.name} is Parquet or Arrow, which needs: {mend}") from None
    start, file = stream.peek(1)[:1], stream if stream.seekable() else BytesIO(stream.read())
    layout.container = "Parquet" if start == b"P" else "Arrow"
    try:
        if start == b"P":
            table = parquet.ParquetFile(file)
            schema, batches = table.schema_arrow, table.iter_batches(4096)
        else:
            table = (ipc.open_file if start == b"A" else ipc.open_stream)(file).read_all()
            schema, batches = table.schema, table.to_batches(4096)
        flat = not any(pyarrow.types.is_nested(field.type) for field in schema)
        layout.format = "jsonl" if not flat else layout.format or "csv"
        info = json.loads((schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
        features = {} if layout.options.label_names else info.get("features", {})
        if flat:
            yield 0, row_line(schema.names, ",")
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            row = {key: _named(value, features.get(key)) for key, value in row.items()}
            cells = ("" if value is None else str(value) for value in row.values())
            yield number, row_line(list(cells), ",") if flat else json.dumps(row, default=str)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{layout.name}: damaged {layout.container}: {error!s:.200}") from error


def _named(value: Any, feature: Any) -> Any:
    feature = {"feature": feature[0]} if isinstance(feature, list) else feature or {}
    if isinstance(value, list):
        return [_named(item, feature.get("feature")) for item in value]
    if type(value) is not int or not isinstance(names := feature.get("names"), list):
        return value
    return names[value] if 0 <= value < len(names) else -100 if value < 0 else value
