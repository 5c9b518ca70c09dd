"""Replace a file or a folder so that a kill or a full disk loses nothing.

That is a documented promise of `save` and `--out`. It is written out here since the standard
library can replace only a file in one step: `os.replace` refuses a folder that is not empty, and
`tempfile` makes files that only their owner can read.
"""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError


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
        temporary.touch(0o600 if target.exists() else 0o666, exist_ok=False)
        try:
            _copy_access(target, temporary)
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
        temporary.mkdir(0o700 if target.exists() else 0o777)
        try:
            yield temporary
            for entry in temporary.rglob("*"):
                if entry.is_file():
                    _sync_file(entry)
                _copy_access(target / entry.relative_to(temporary), entry)
            _copy_access(target, temporary)
            _sync_folder(temporary)
            if pinned:
                _replace_contents(temporary, target)
            elif target.exists():
                _replace_in_two_steps(temporary, target)
            else:
                os.rename(temporary, target)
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


def _copy_access(old: Path, new: Path) -> None:
    """Let nobody read `new` who could not read `old`: the same group, mode and access list."""
    if not old.exists():
        return
    shutil.copystat(old, new)
    os.utime(new)
    if (group := old.stat().st_gid) != new.stat().st_gid:
        try:
            shutil.chown(new, group=group)
        except OSError:  # The writer is not in that group, and its own must not gain the rights.
            new.chmod(new.stat().st_mode & ~stat.S_IRWXG)


def _replace_in_two_steps(temporary: Path, target: Path) -> None:
    """A kill between the two renames leaves the old folder whole, as `*.old`."""
    aside = temporary.with_suffix(".old")
    _rename_all([(target, aside), (temporary, target)])
    shutil.rmtree(aside, ignore_errors=True)


def _replace_contents(temporary: Path, target: Path) -> None:
    """A kill between the renames leaves each old file in its place, or else in `*.old`."""
    aside = temporary.with_suffix(".old")
    moves = [(path, aside / path.name) for path in target.iterdir() if path != temporary]
    moves += [(path, target / path.name) for path in temporary.iterdir()]
    aside.mkdir(0o700)
    try:
        _rename_all(moves)
    except BaseException:
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or undo those that were made."""
    with contextlib.ExitStack() as undo:
        for source, destination in moves:
            undo.callback(_move_back, source, destination)
            os.rename(source, destination)
        undo.pop_all()


def _move_back(source: Path, destination: Path) -> None:
    """An interrupt may come just before a move or just after it."""
    if not source.exists():
        os.rename(destination, source)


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
