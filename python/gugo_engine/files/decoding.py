"""A file's bytes as numbered lines of text, read as they come, so that pipes work too."""

import codecs
import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from ..errors import InputError

Line = tuple[int, str]  # Its number from 1, and its text with the line end.
PathName = str | os.PathLike[str]

MAX_LINE = 200_000_000  # Characters. A JSON line of a million sentences fits.
_BYTE_ORDER_MARKS = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
_UNREADABLE = OSError, EOFError, zlib.error, UnicodeError
_NAME_IT = "save it as UTF-8, or name its encoding with --encoding (encoding=)"


def source_name(path: str) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else path


@contextlib.contextmanager
def open_bytes(path: PathName) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for `-`, which is left open afterwards."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"path: give a file's name, not {type(path).__name__}")
    name = os.fsdecode(path)
    try:
        file: Any = sys.stdin.buffer if name == "-" else io.FileIO(name)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
    stream = io.BufferedReader(file)
    try:
        yield stream
    finally:
        stream.detach() if name == "-" else stream.close()


def read_text(path: PathName) -> str:
    """The text of a file for which no option names an encoding, with LF for each line end."""
    with open_bytes(path) as stream:
        lines = read_lines(stream, source_name(os.fsdecode(path)), None, "save it as UTF-8")
        return "".join(line.rstrip("\r\n") + "\n" for _, line in lines)


def read_lines(
    stream: io.BufferedReader, name: str, encoding: str | None, remedy: str = _NAME_IT
) -> Iterator[Line]:
    """The lines, which end at CR and LF alone: U+2028 and its like are part of a word."""
    number, last = 0, ""
    try:
        with _as_text(stream, encoding) as file:
            while line := file.readline(MAX_LINE + 1):
                # CR CR LF, which Python's csv module writes on Windows, is one line end.
                if line != "\r\n" or not last.endswith("\r"):
                    number += 1
                    if "\0" in line:
                        cause = f"a NUL character; if the file is text, {remedy}"
                        raise InputError(f"{name}, line {number}: {cause}")
                    if len(line) > MAX_LINE:
                        cause = f"longer than the limit of {MAX_LINE:,} characters"
                        raise InputError(f"{name}, line {number}: {cause}")
                    yield number, line
                last = line
    except UnicodeDecodeError as error:
        number += error.object[: error.start].count(b"\n") + 1  # It decodes several lines at once.
        cause = f"not valid {encoding or error.encoding.upper()}; {remedy}"
        raise InputError(f"{name}, line {number}: {cause}") from None
    except _UNREADABLE as error:
        cause = f"cannot be read from there to its end: {error}"
        raise InputError(f"{name}, line {number + 1}: {cause}") from error


def read_again(path: str, encoding: str | None, sought: tuple[str, ...]) -> Iterator[Line]:
    """A file's lines; or none, if some words are `sought` and it holds none of them."""
    if not sought or _may_hold(path, encoding, sought):
        with open_bytes(path) as stream:
            yield from read_lines(stream, path, encoding)


def _may_hold(path: PathName, encoding: str | None, words: tuple[str, ...]) -> bool:
    """A look far quicker than `read_lines`, to which any fault is left."""
    with open_bytes(path) as stream, contextlib.suppress(*_UNREADABLE):
        with _as_text(stream, encoding) as file:
            while text := file.read(1 << 20) + file.readline(MAX_LINE):
                if any(word in text for word in words):
                    return True
        return False
    return True


@contextlib.contextmanager
def _as_text(stream: io.BufferedReader, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """In the encoding that a byte-order mark states, or else the given one, or else UTF-8."""
    binary: Any = gzip.open(stream) if stream.peek(2).startswith(b"\x1f\x8b") else stream  # noqa: SIM115
    start = binary.peek(4)
    stated = next((name for name, mark in _BYTE_ORDER_MARKS.items() if start.startswith(mark)), "")
    try:
        file = io.TextIOWrapper(binary, stated or encoding or "utf-8", newline="")
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding!r} is not a known text encoding") from None
    try:
        yield file
    finally:
        with contextlib.suppress(ValueError):  # The stream's owner may have closed it already.
            file.detach()
