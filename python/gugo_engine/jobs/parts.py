"""Finished parts on disk, so that a run that starts again labels only the rest."""

import contextlib
import dataclasses
import hashlib
import json
from pathlib import Path

from ..corpus.records import Prediction
from ..files.atomic import replace_file
from ..files.storage import MANIFEST
from .runner import Job, Part


def fingerprint(model: str) -> str:
    """Changes when the model does. A name on the hub stands for itself."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    # A trained model's manifest holds the checksum of its weights.
    manifest = folder / MANIFEST
    digest = hashlib.sha256()
    for path in [manifest] if manifest.is_file() else sorted(folder.iterdir()):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


class SavedParts:
    """A part is named by the hash of its text, the model and the options, so none is ever stale.

    Without a folder, nothing is kept.
    """

    def __init__(self, folder: Path | None, job: Job) -> None:
        self._folder = folder
        rules = job.rules.text if job.rules is not None else None
        settings = dataclasses.replace(
            job, model=fingerprint(job.model), rules=None, rules_file=None
        )
        self._job = [dataclasses.astuple(settings), rules]
        self._used: set[Path] = set()
        self.reused = 0

    def _path(self, part: Part) -> Path | None:
        if self._folder is None:
            return None
        digest = hashlib.sha256(json.dumps([self._job, part]).encode()).hexdigest()
        return self._folder / f"{digest[:32]}.json"

    def load(self, part: Part) -> list[Prediction] | None:
        """None if the part is not there; a damaged one is simply labeled again."""
        if (path := self._path(part)) is None:
            return None
        try:
            predictions = [Prediction(**each) for each in json.loads(path.read_bytes())]
        except (OSError, ValueError, TypeError):
            return None
        if len(predictions) != len(part[0]):
            return None
        self.reused += path not in self._used
        self._used.add(path)
        return predictions

    def save(self, part: Part, predictions: list[Prediction]) -> None:
        if (path := self._path(part)) is not None:
            with replace_file(path) as draft:
                draft.write_text(json.dumps([vars(each) for each in predictions]), "ascii")
            self._used.add(path)

    def clear(self) -> None:
        """Remove this run's parts, and the folder if they were all that it held."""
        for path in self._used:
            path.unlink(missing_ok=True)
        if self._folder is not None:
            with contextlib.suppress(OSError):
                self._folder.rmdir()
