"""A file's bytes as numbered lines of text, read as they come, so that pipes work too."""

import codecs
import contextlib
import gzip
import io
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

from ..errors import InputError

Line = tuple[int, str]  # Its number from 1, and its text with the line end.
PathName = str | os.PathLike[str]

MAX_LINE = 200_000_000  # Characters. A JSON line of a million sentences fits.
_BLOCK = 1 << 20
_STRETCH = 1 << 14  # Characters that are checked at once, and that a pipe is waited on for.
_WESTERN = "cp1252"
_MARKS = {  # UTF-32's little-endian mark starts with UTF-16's, so it comes first.
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8": (codecs.BOM_UTF8,),
}
# charset-normalizer's measure of noise. Tagged Western text scores up to about 0.2, its default,
# and Cyrillic or Chinese misread as Western 0.4 or more.
_MOST_NOISE = 0.35
_UNREADABLE = OSError, EOFError, zlib.error, UnicodeError
_NAME_IT = "save it as UTF-8, or name its encoding with --encoding (encoding=)"
# Bytes that do not decode are carried as a lone surrogate until their line is known.
_BAD = re.compile("[\0\ud800-\udfff]")
_NOT_ASCII = re.compile("[^\0-\x7f]")
codecs.register_error("gugo_engine.mark", lambda error: ("\udc00", error.end))


def source_name(path: str) -> str:
    """What messages call an input."""
    return "standard input" if path == "-" else path


@contextlib.contextmanager
def open_bytes(path: PathName) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for `-`."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"path: give a file's name, not {type(path).__name__}")
    name = os.fsdecode(path)
    try:
        stream: Any = _joined(b"", sys.stdin.buffer) if name == "-" else open(name, "rb", _BLOCK)  # noqa: SIM115
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
    with stream:
        yield stream


def _joined(start: bytes, rest: Any) -> io.BufferedReader:
    """A stream with bytes put back before it, since a pipe cannot seek. `rest` is left open."""
    first = io.BytesIO(start)

    class Joined(io.RawIOBase):
        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            return first.readinto(buffer) or rest.readinto1(buffer)

    return io.BufferedReader(Joined(), _BLOCK)


def read_text(path: PathName, encoding: str | None = None) -> str:
    """A file's text, with LF for each line end."""
    with open_bytes(path) as stream:
        lines = read_lines(stream, source_name(os.fsdecode(path)), encoding)
        return "".join(line.rstrip("\r\n") + "\n" for _, line in lines)


def read_lines(stream: io.BufferedReader, name: str, encoding: str | None) -> Iterator[Line]:
    """The lines, which end at CR and LF alone: U+2028 and its like are part of a word."""
    number, unwarned = 0, encoding is None

    def fault(cause: str, before: str = "") -> InputError:
        """`before` is the text between the lines so far and the fault."""
        return InputError(f"{name}, line {number + len(_lines(before + '.'))}: {cause}")

    try:
        for text, used in _stretches(stream, encoding):
            if unwarned and used == _WESTERN and (accent := _NOT_ASCII.search(text)):
                notice = "not UTF-8, so the file is read as Windows-1252"
                warnings.warn(str(fault(notice, text[: accent.start()])), stacklevel=1)
                unwarned = False
            if ("\0" in text or not text.isascii()) and (bad := _BAD.search(text)):
                nul = "a NUL character; if the file is text,"
                cause = nul if bad[0] == "\0" else f"not valid {used};"
                raise fault(f"{cause} {_NAME_IT}", text[: bad.start()])
            lines = _lines(text if number else text.removeprefix("\ufeff"))
            if lines and len(lines[-1]) > MAX_LINE:
                raise fault(
                    f"longer than the limit of {MAX_LINE:,} characters", "".join(lines[:-1])
                )
            yield from enumerate(lines, number + 1)
            number += len(lines)
    except _UndetectedError as error:
        raise fault(f"cannot tell the file's encoding; {_NAME_IT}", *error.args) from None
    except _UNREADABLE as error:
        raise fault(f"cannot be read from there to its end: {error}") from error


def _lines(text: str) -> list[str]:
    """CR CR LF, which Python's csv module writes on Windows, is one line end."""
    return io.StringIO(text.replace("\r\r\n", "\r\n"), newline="").readlines()


def read_again(path: str, encoding: str | None, sought: tuple[str, ...]) -> Iterator[Line]:
    """A file's lines; or none, if some words are `sought` and it holds none of them."""
    if not sought or _may_hold(path, encoding, sought):
        with open_bytes(path) as stream:
            yield from read_lines(stream, path, encoding)


def _may_hold(path: PathName, encoding: str | None, words: tuple[str, ...]) -> bool:
    """A look far quicker than `read_lines`, to which any fault is left."""
    with open_bytes(path) as stream, contextlib.suppress(_UndetectedError, *_UNREADABLE):
        return any(word in text for text, _ in _stretches(stream, encoding) for word in words)
    return True


class _UndetectedError(Exception):
    """Holds the ASCII that stands before the first other byte of a block."""


def _stretches(stream: io.BufferedReader, encoding: str | None) -> Iterator[tuple[str, str]]:
    """The text in runs of whole lines, each with its encoding."""
    after_return = False
    for file in _texts(stream, encoding):
        while text := file.read(_STRETCH) + file.readline(MAX_LINE + 1):
            yield text.removeprefix("\r\n" * after_return), file.encoding
            after_return = text[-1] == "\r"


def _texts(stream: io.BufferedReader, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    """The file in parts. ASCII leaves the encoding open, since a first accent may come late."""
    with gzip.open(stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream as binary:
        block = b""
        while not encoding and (block := binary.read1(_BLOCK)):
            block += b"" if block.endswith(b"\n") else binary.readline(MAX_LINE)
            if block.isascii() and not _is_wide(block) and len(block) < MAX_LINE:
                yield _text(io.BytesIO(block), "ascii")
                continue
            block += binary.read(-len(block) % 4 * _is_wide(block))  # Whole characters.
            encoding = _stated(block) or _detected(block)
        if encoding:
            yield _text(_joined(block, binary), encoding)


def _text(binary: Any, encoding: str) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(binary, encoding, "gugo_engine.mark", newline="")
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding!r} is not a known text encoding") from None


def _detected(block: bytes) -> str:
    """The encoding, among the manual's, of a file that does not state its own."""
    from charset_normalizer import from_bytes

    # Offered UTF-16 for any bytes, the library finds Chinese in short Western files.
    allowed = ["utf_16_le", "utf_16_be"] if _is_wide(block) else ["utf_8", _WESTERN]
    found = from_bytes(block, threshold=_MOST_NOISE, cp_isolation=allowed).best()
    if found is None:
        raise _UndetectedError(re.split(b"[\x80-\xff]", block, maxsplit=1)[0].decode())
    return found.encoding


def _stated(block: bytes) -> str | None:
    """What a byte-order mark, or one sound line of UTF-8, settles.

    The manual promises that such a file is read, or else refused at its damaged line. The library
    cannot keep that: it takes damaged UTF-8 for Windows-1252, and 1% of sound tagged files too.
    """
    for encoding, marks in _MARKS.items():
        if block.startswith(marks):
            return encoding
    lines = (line for line in block.splitlines() if not line.isascii())
    sound = any(line.decode(errors="ignore").encode() == line for line in lines)
    return "UTF-8" if sound and not _is_wide(block) else None


def _is_wide(block: bytes) -> bool:
    """Whether there are NULs enough to be the high bytes of ASCII in UTF-16."""
    return block.count(0) > len(block) // 8
