"""Replace a file or a folder so that a kill or a full disk leaves the old one whole.

That is a documented promise of `save` and `--out`. It is written out here since the standard
library can replace only a file in one step: `os.replace` refuses a folder that is not empty, and
`tempfile` makes files that only their owner can read.
"""

import contextlib
import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2  # macOS calls it RENAME_SWAP, with the same value.


@contextlib.contextmanager
def replace_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` if the block ends without an error."""
    given = Path(path)
    if given.is_dir():
        raise InputError(f"{given} is a folder; give the name of a file")
    if given.exists() and not given.is_file():
        yield given  # A pipe or a device holds nothing to keep, and must stay what it is.
        return
    target, temporary = _target_and_temporary(given)
    with _blaming(given, temporary):
        temporary.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            _sync_file(temporary)
            os.replace(temporary, target)
        finally:
            temporary.unlink(missing_ok=True)
    _sync_folder(target.parent)


@contextlib.contextmanager
def replace_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty folder to fill; it takes the place of `path` if the block ends well.

    Whether the old folder may be replaced is for the caller to check.
    """
    given = Path(path)
    if given.exists() and not given.is_dir():
        raise InputError(f"{given} is a file; give the name of a folder")
    target, temporary = _target_and_temporary(given)
    pinned = is_pinned(target)
    if pinned:
        temporary = target / temporary.name
    with _blaming(given, temporary):
        temporary.mkdir()
        try:
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            for entry in temporary.rglob("*"):
                if entry.is_file():
                    _sync_file(entry)
            _sync_folder(temporary)
            if pinned:
                _replace_contents(temporary, target)
            elif not target.exists():
                os.rename(temporary, target)
            elif not _exchange(temporary, target):
                _replace_in_two_steps(temporary, target)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
    _sync_folder(target.parent)


def is_pinned(folder: Path) -> bool:
    """A container's volume cannot be renamed, and a shell must not lose the folder that it is in.

    Such a folder is replaced from within, so its parent need not be writable.
    """
    return os.path.ismount(folder) or folder == Path.cwd()


def _target_and_temporary(given: Path) -> tuple[Path, Path]:
    """A link is written through, and the temporary lies on the target's own file system."""
    target = Path(os.path.realpath(given))
    target.parent.mkdir(parents=True, exist_ok=True)
    return target, target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.tmp")


@contextlib.contextmanager
def _blaming(given: Path, temporary: Path) -> Iterator[None]:
    """Make a failed write name the path that the user knows."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or temporary.name in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(given)) from error
        raise


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    if os.name != "posix":
        return False
    libc = ctypes.CDLL(None)
    one, other = os.fsencode(first), os.fsencode(second)
    if sys.platform == "darwin" and hasattr(libc, "renamex_np"):
        return bool(libc.renamex_np(one, other, _RENAME_EXCHANGE) == 0)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, one, _AT_FDCWD, other, _RENAME_EXCHANGE) == 0)
    return False


def _replace_in_two_steps(temporary: Path, target: Path) -> None:
    """A kill between the two renames leaves the old folder whole, as `*.old`."""
    aside = temporary.with_suffix(".old")
    os.rename(target, aside)
    try:
        os.rename(temporary, target)
    except BaseException:
        os.rename(aside, target)
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _replace_contents(temporary: Path, target: Path) -> None:
    """Safe from a full disk, since all is written by now, but not from a kill between renames."""
    new = set(os.listdir(temporary))
    for name in new:
        os.replace(temporary / name, target / name)
    for name in set(os.listdir(target)) - new - {temporary.name}:
        os.replace(target / name, temporary / name)


def _sync_file(path: Path) -> None:
    with path.open("rb" if os.name == "posix" else "r+b") as file:
        os.fsync(file.fileno())


def _sync_folder(path: Path) -> None:
    with contextlib.suppress(OSError):  # Windows and some network mounts cannot sync a folder.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
