"""Finished parts on disk, so that a run that starts again labels only the rest."""

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from .. import _core
from ..files.atomic import replace_file
from ..files.storage import MANIFEST
from .runner import Done, Job


def fingerprint(model: str) -> str:
    """Changes when a model's folder does. A name on the hub stands for itself."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    # A trained model's manifest holds the checksum of its weights.
    manifest = folder / MANIFEST
    return _digest([manifest] if manifest.is_file() else sorted(folder.iterdir()))


def package_fingerprint() -> str:
    """Changes when this package does, as two builds may share a version number."""
    return _digest([Path(_core.__file__), *sorted(Path(__file__).parents[1].rglob("*.py"))])


def _digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class SavedParts:
    """A part is named by the hash of all that decides its output, so none is ever stale.

    That is its pickle, the job, and the `identity` of the model and the package on the workers.
    Without a folder, nothing is kept.
    """

    def __init__(self, folder: Path | None, job: Job, identity: object) -> None:
        self._folder = folder
        model = dataclasses.replace(job.model, name="")
        settings = dataclasses.replace(job, model=model, rules=None, rules_file=None)
        self._job = repr((settings, job.rules.text if job.rules else None, identity)).encode()
        self._used: set[Path] = set()
        self.reused = 0

    def path(self, pickled: bytes) -> Path | None:
        if self._folder is None:
            return None
        return self._folder / f"{hashlib.sha256(self._job + pickled).hexdigest()[:32]}.json"

    def load(self, path: Path | None) -> Done | None:
        """None if the part is not there; a damaged one is simply labeled again."""
        if path is None:
            return None
        try:
            head, _, text = path.read_bytes().partition(b"\n")
            size, *rest = json.loads(head)
            done = Done(text.decode(), *rest)
        except (OSError, ValueError, TypeError):
            return None
        if len(text) != size:
            return None
        self.reused += path not in self._used
        self._used.add(path)
        return done

    def save(self, path: Path | None, done: Done) -> None:
        if path is not None:
            text = done.text.encode()
            path.parent.mkdir(0o700, parents=True, exist_ok=True)  # The output may be private.
            with replace_file(path) as draft:
                draft.write_bytes(json.dumps([len(text), *done[1:]]).encode() + b"\n" + text)
            self._used.add(path)

    def clear(self) -> None:
        """Remove this run's parts, and the folder if they were all that it held."""
        for path in self._used:
            path.unlink(missing_ok=True)
        if self._folder is not None:
            with contextlib.suppress(OSError):
                self._folder.rmdir()
