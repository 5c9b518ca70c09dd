"""A file's bytes as numbered lines of text, read once, so that pipes work too."""

import codecs
import contextlib
import gzip
import io
import itertools
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from typing import IO, Any

from ..errors import InputError

Line = tuple[int, str]  # Its number from 1, and its text with the line end.

MAX_LINE = 200_000_000  # Characters. A JSON line of a million sentences fits.
_HEAD_LINES = 2000
_HEAD_CHARACTERS = 1_000_000
_PROBE_BYTES = 512

_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-1": "a PDF",
}
# Bytes that do not decode are carried as lone surrogates until their line is known.
_KEEP_BAD_BYTES = "gugo_engine.keep"
_BAD_BYTE = re.compile("[\ud800-\udfff]")
_GOOD_NON_ASCII = re.compile("[\x80-\ud7ff\ue000-\U0010ffff]")
# Western text seldom has four accented letters in a row; Cyrillic or Chinese misread as it does.
_NOT_WESTERN = re.compile("[\xa1-\xffƒˆŠŒŽšœžŸ]{4}")
_NAME_IT = "save it as UTF-8, or name its encoding with --encoding (encoding=)"


def _keep_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_KEEP_BAD_BYTES, _keep_bad_bytes)


class Source:
    """Lines to iterate over once. `head` holds the first of them, for detecting the layout."""

    def __init__(self, name: str, stream: IO[bytes], encoding: str | None) -> None:
        self.name = name
        self._rest = self._decode(stream, encoding)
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

    def _decode(self, stream: IO[bytes], encoding: str | None) -> Iterator[Line]:
        number = 0
        try:
            start = stream.read(_PROBE_BYTES)
            if start.startswith(b"\x1f\x8b"):
                unpacked = gzip.GzipFile(fileobj=_rewound(start, stream))
                start = unpacked.read(_PROBE_BYTES)
                binary = _rewound(start, unpacked)
            else:
                binary = _rewound(start, stream)
            encoding = encoding or self._declared_encoding(start)
            text = self._as_text(binary, encoding or "utf-8")
            guess = None if encoding else _Utf8OrWestern(self)
            after_return = False
            while line := text.readline(MAX_LINE + 1):
                # CR CR LF, which Python's csv module writes on Windows, is one line end.
                doubled, after_return = after_return and line == "\r\n", line[-1] == "\r"
                if doubled:
                    continue
                number += 1
                if len(line) > MAX_LINE:
                    raise self.fault(number, f"longer than the limit of {MAX_LINE:,} characters")
                if "\0" in line:
                    raise self.fault(number, f"a NUL character; if the file is text, {_NAME_IT}")
                if not line.isascii():
                    if guess is not None:
                        line = guess.decode(number, line)
                    elif _BAD_BYTE.search(line):
                        raise self.fault(number, f"not valid {encoding}; {_NAME_IT}")
                yield number, line.removeprefix("\ufeff") if number == 1 else line
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise self.fault(number + 1, f"cannot be read: {error}") from error

    def _declared_encoding(self, start: bytes) -> str | None:
        for magic, kind in _NOT_TEXT.items():
            if start.startswith(magic):
                raise InputError(f"{self.name} is {kind}; save it as CSV or JSON Lines")
        for mark, encoding in _MARKS:
            if start.startswith(mark):
                return encoding
        # UTF-16 without a mark: the high byte of each ASCII character is zero.
        even, odd = start[0::2].count(0), start[1::2].count(0)
        if max(even, odd) > max(len(start) // 8, 4 * min(even, odd), 1):
            return "utf-16-be" if even > odd else "utf-16-le"
        return None

    def _as_text(self, binary: IO[bytes], encoding: str) -> io.TextIOWrapper:
        try:
            # newline="" ends lines at CR and LF alone: U+2028 and its like are part of a word.
            return io.TextIOWrapper(binary, encoding, _KEEP_BAD_BYTES, newline="")
        except (LookupError, ValueError):
            raise InputError(f"encoding: {encoding!r} is not a known text encoding") from None


class _Utf8OrWestern:
    """The first line that is not ASCII decides between UTF-8 and Windows-1252."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._decided_at = 0
        self._utf8 = True

    def decode(self, number: int, line: str) -> str:
        utf8 = _BAD_BYTE.search(line) is None
        first = not self._decided_at
        if first:
            self._decided_at, self._utf8 = number, utf8
        if utf8 != self._utf8:
            good, bad = (number, self._decided_at) if utf8 else (self._decided_at, number)
            raise self._source.fault(bad, f"not valid UTF-8, though line {good} is; {_NAME_IT}")
        if utf8:
            return line
        western = line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
        damaged = first and _GOOD_NON_ASCII.search(line)
        if damaged or "\ufffd" in western or _NOT_WESTERN.search(western):
            raise self._source.fault(number, f"neither UTF-8 nor Windows-1252; {_NAME_IT}")
        if first:
            warnings.warn(
                f"{self._source.at(number)}: not UTF-8, so the file is read as Windows-1252",
                stacklevel=1,
            )
        return western


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, start: bytes, rest: Any) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or self._rest.readinto1(buffer)


def _rewound(start: bytes, rest: Any) -> IO[bytes]:
    return io.BufferedReader(_Rewound(start, rest))


def source_name(path: str) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else path


@contextlib.contextmanager
def open_source(path: str | os.PathLike[str], encoding: str | None) -> Iterator[Source]:
    """Open a file, or standard input for `-`."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"path: give a file's name, not {type(path).__name__}")
    name = os.fsdecode(path)
    if name == "-":
        yield Source(source_name(name), sys.stdin.buffer, encoding)
        return
    with contextlib.ExitStack() as stack:
        try:
            stream = stack.enter_context(open(name, "rb"))
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
        yield Source(name, stream, encoding)
