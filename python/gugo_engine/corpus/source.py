"""A file's numbered lines, read once, so that pipes work too."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from io import BufferedReader

from ..errors import InputError
from ..files.decoding import Line, open_bytes, read_lines, source_name

__all__ = ["Line", "Source", "open_source", "source_name"]

_HEAD_LINES = 2000
_HEAD_CHARACTERS = 1_000_000
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-1": "a PDF",
}


class Source:
    """Lines to iterate over once. `head` holds the first of them, for detecting the layout."""

    def __init__(self, name: str, stream: BufferedReader, encoding: str | None) -> None:
        self.name = name
        for magic, kind in _NOT_TEXT.items():
            if stream.peek(8).startswith(magic):
                raise InputError(f"{self.name} is {kind}; save it as CSV or JSON Lines")
        self._rest = read_lines(stream, name, encoding)
        self.head: list[Line] = []
        size = 0
        for line in itertools.islice(self._rest, _HEAD_LINES):
            self.head.append(line)
            size += len(line[1])
            if size > _HEAD_CHARACTERS:
                break

    def __iter__(self) -> Iterator[Line]:
        return itertools.chain(self.head, self._rest)

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def fault(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.at(line)}: {cause}")


@contextlib.contextmanager
def open_source(path: str | os.PathLike[str], encoding: str | None) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    with open_bytes(path) as stream:
        yield Source(source_name(os.fsdecode(path)), stream, encoding)
