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
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WESTERN = "cp1252"
# charset-normalizer's measure of noise. Tagged Western text scores up to about 0.2, its default,
# and Cyrillic or Chinese misread as Western 0.4 or more.
_MOST_NOISE = 0.35
_NAME_IT = "save it as UTF-8, or name its encoding with --encoding (encoding=)"
# Bytes that do not decode are carried as a lone surrogate until their line is known.
_BAD_BYTES = re.compile("[\ud800-\udfff]")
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
    if name == "-":
        stream: Any = io.BufferedReader(_Unclosed(sys.stdin.buffer), _BLOCK)
    else:
        try:
            stream = open(name, "rb", _BLOCK)  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
    with stream:
        yield stream


class _Unclosed(io.RawIOBase):
    """Standard input, which outlives its reader, and whose stand-ins in tests cannot peek."""

    def __init__(self, stream: Any) -> None:
        self.readinto = stream.readinto1  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True


def read_text(path: PathName, encoding: str | None = None) -> str:
    """A file's text, with LF for each line end."""
    with open_bytes(path) as stream:
        lines = read_lines(stream, source_name(os.fsdecode(path)), encoding)
        return "".join(line.rstrip("\r\n") + "\n" for _, line in lines)


def read_lines(stream: io.BufferedReader, name: str, encoding: str | None) -> Iterator[Line]:
    """The lines, which end at CR and LF alone: U+2028 and its like are part of a word."""
    number, pending, size = 0, [], 0
    warned = after_return = False

    def fault(cause: str) -> InputError:
        return InputError(f"{name}, line {number}: {cause}")

    try:
        for text, used in _decoded(stream, encoding):
            pending.append(text or "")
            size += len(pending[-1])
            if text is not None and "\n" not in text and "\r" not in text and size <= MAX_LINE:
                continue
            lines = io.StringIO("".join(pending), newline="").readlines()
            unfinished = text is not None and lines[-1][-1] != "\n" and len(lines[-1]) <= MAX_LINE
            pending = [lines.pop() if unfinished else ""]
            size = len(pending[0])
            for line in lines:
                # CR CR LF, which Python's csv module writes on Windows, is one line end.
                doubled, after_return = after_return and line == "\r\n", line[-1] == "\r"
                if doubled:
                    continue
                number += 1
                if len(line) > MAX_LINE:
                    raise fault(f"longer than the limit of {MAX_LINE:,} characters")
                if not line.isascii():
                    if _BAD_BYTES.search(line):
                        raise fault(f"not valid {used}; {_NAME_IT}")
                    if used == _WESTERN and encoding is None and not warned:
                        warned = True
                        notice = fault("not UTF-8, so the file is read as Windows-1252")
                        warnings.warn(str(notice), stacklevel=1)
                if "\0" in line:
                    raise fault(f"a NUL character; if the file is text, {_NAME_IT}")
                yield number, line.removeprefix("\ufeff") if number == 1 else line
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        number += 1
        raise fault(f"cannot be read: {error}") from error


def _decoded(stream: io.BufferedReader, encoding: str | None) -> Iterator[tuple[str | None, str]]:
    """Pieces of text, then None, each with the encoding. ASCII leaves the encoding open."""
    with gzip.open(stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream as binary:
        decoder = _decoder(encoding) if encoding else None
        while block := binary.read1(_BLOCK):
            if decoder is None and (not block.isascii() or b"\0" in block):
                if not block.endswith(b"\n"):  # No character may be cut in two.
                    block += binary.readline(MAX_LINE)
                if b"\0" in block:
                    block += binary.read(-len(block) % 4)
                encoding = _encoding_of(block)
                decoder = _decoder(encoding)
            yield decoder.decode(block) if decoder else block.decode(), encoding or ""
        yield decoder.decode(b"", final=True) if decoder else "", encoding or ""
        yield None, encoding or ""


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # Refuses the codecs that are not for text, such as base64.
        return codecs.getincrementaldecoder(encoding)("gugo_engine.mark")
    except (LookupError, ValueError):
        raise InputError(f"encoding: {encoding!r} is not a known text encoding") from None


def _encoding_of(block: bytes) -> str:
    """A file with any UTF-8 in it is UTF-8, so that damage is reported and noise not doubted."""
    wide = block[0] >= 0xFE or block.count(0) > len(block) // 8  # A mark, or ASCII's high bytes.
    if block.startswith(codecs.BOM_UTF8):
        return "utf-8"
    lines = (line for line in block.splitlines() if not line.isascii())
    if not wide and any(line.decode(errors="ignore").encode() == line for line in lines):
        return "UTF-8"
    from charset_normalizer import from_bytes

    best = from_bytes(
        block, threshold=_MOST_NOISE, cp_isolation=_WIDE if wide else [_WESTERN]
    ).best()
    return best.encoding if best else "utf-16" if wide else "UTF-8"
