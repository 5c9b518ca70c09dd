"""A file's numbered lines, read once, so that pipes work too."""

import contextlib
import os
from collections.abc import Iterator
from itertools import chain

from ..errors import InputError
from ..files.decoding import Line, PathName, open_bytes, read_lines, source_name
from .arrow import ARROW_STARTS, arrow_lines
from .records import Layout, ReadOptions

# Input to be labeled streams, so only this many lines and characters wait for its layout.
_FILE_HEAD = 50_000, 5_000_000
_PIPE_HEAD = 2000, 1_000_000
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-1")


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

    def every_line(self) -> Iterator[str]:
        """The whole file where it can be read again, or else the head."""
        with open_bytes(self._path) if self._path else contextlib.nullcontext() as stream:
            lines = read_lines(stream, self._path or "", self._encoding) if stream else self.head
            yield from (line for _, line in lines)


@contextlib.contextmanager
def open_source(path: PathName, options: ReadOptions) -> Iterator[tuple[Source, Layout]]:
    """Open a file, or standard input for `-`. The layout is yet to be filled in."""
    with open_bytes(path) as stream:
        name, start = os.fsdecode(path), stream.peek(8)
        layout = Layout(source_name(name), options, options.format or "")
        if start.startswith(_NOT_TEXT):
            raise InputError(f"{name} is a workbook, archive or PDF; save it as CSV or JSON Lines")
        if start.startswith(ARROW_STARTS):
            yield Source(arrow_lines(stream, layout), options, None), layout
        else:
            again = stream.seekable() and not name.startswith("/dev/")  # Else the place is shared.
            lines = read_lines(stream, layout.name, options.encoding)
            yield Source(lines, options, name if again else None), layout
