"""Parquet and Arrow, handed to the text readers: lists as JSON Lines, a flat table as CSV."""

import json
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from typing import Any

from ..errors import InputError, MissingExtraError
from ..files.decoding import Line
from .cells import guard, row_line
from .records import Layout

ARROW_STARTS = (b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff")  # The last is Arrow's stream.


def arrow_lines(stream: BufferedReader, layout: Layout) -> Iterator[Line]:
    """A line for each row, with classes by the names that Hugging Face datasets saved."""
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
            cells = ("" if value is None else guard(str(value)) for value in row.values())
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
