"""Where a command's results go."""

import contextlib
import gzip
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..files.atomic import replace_file
from ..files.storage import MANIFEST
from ..jobs.runner import Job
from .terminal import printable

_MODEL_FILES = (MANIFEST, "*.safetensors", "*.bin", "*config.json", "tokenizer.*", "vocab.*")


def destination(flag: str, out: Path | None, inputs: Sequence[str], job: Job) -> Path | None:
    """The file to write, or None for standard output. It is never one that the command reads."""
    if out is None or out in (Path("-"), Path("/dev/stdout")):
        return None
    model = Path(job.model.name)
    read = {
        "the input": [Path(name) for name in inputs if name != "-"],
        "the rules": [job.rules_file, *job.rules.files] if job.rules_file and job.rules else [],
        "part of the model": [path for name in _MODEL_FILES for path in model.glob(name)],
    }
    for what, paths in read.items():
        if out.is_file() and any(path.is_file() and out.samefile(path) for path in paths):
            raise InputError(f"{flag} {out} would replace {what}; choose another name")
    return out


@contextlib.contextmanager
def output(out: Path | None) -> Iterator[Callable[[str], None]]:
    """UTF-8 with LF line ends, whatever the locale and the system."""
    with contextlib.ExitStack() as stack:
        if out is None:
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(stack.enter_context(replace_file(out)).open("wb"))
        terminal = stream.isatty()
        send: Callable[[bytes], int] = stream.write
        if out is not None and out.name.lower().endswith(".gz"):
            # With no name and no time in it, the same labels give the same bytes.
            send = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0)).write

        def write(text: str) -> None:
            send((printable(text) if terminal else text).encode())
            stream.flush()

        yield write
