"""A model on disk: a folder of JSON and safetensors, so that opening one runs no code.

    model.json            format, version, kind, the kind's own `config`, and a checksum
    weights.safetensors   every array

The checksum covers the kind, the config and the weights, so damage is named and never decoded.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from ..errors import GugoError, InputError, ModelError
from .migrations import VERSION, migrate

FORMAT = "gugo_engine"
MANIFEST = "model.json"
WEIGHTS = "weights.safetensors"
_OPENERS = {"gugo": "Labeler", "mm-tag": "MMTag", "pretrained": "PretrainedTagger"}
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}

Folder = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]


def save_model(
    folder: Folder, kind: str, config: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Writes the whole model or nothing: an older one in `folder` survives any failure."""
    from .atomic import replace_folder  # Loading a model starts sooner without it.

    check_destination(folder)
    weights = safetensors.numpy.save({k: np.asarray(v, order="C") for k, v in arrays.items()})
    stored = json.loads(json.dumps(config))  # As a reader will see it: tuples are lists there.
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "kind": kind,
        "sha256": _checksum(kind, stored, weights),
        "config": stored,
    }
    try:
        Path(folder).parent.mkdir(parents=True, exist_ok=True)
        with replace_folder(Path(folder)) as draft:
            (draft / WEIGHTS).write_bytes(weights)
            (draft / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="ascii")
    except OSError as error:
        raise ModelError(f"cannot save to {folder}: {error.strerror or error}") from error


def load_model(folder: Folder) -> tuple[str, dict[str, Any], Arrays]:
    """The (kind, config, arrays) that `save_model` was given, in today's format."""
    manifest = _read_manifest(folder)
    version = manifest.get("version")
    if isinstance(version, int) and version > VERSION:
        raise ModelError(
            f"{folder} has model format {version}, and this release reads up to {VERSION}: "
            "run pip install --upgrade gugo_engine"
        )
    with reading(folder):
        kind, config = manifest["kind"], manifest["config"]
        if (
            not isinstance(version, int)
            or version not in range(1, VERSION + 1)
            or not isinstance(kind, str)
            or not isinstance(config, dict)
        ):
            raise ValueError(f"{MANIFEST} lacks a valid version, kind or config")
        weights = (Path(folder) / WEIGHTS).read_bytes()
        if manifest["sha256"] != _checksum(kind, config, weights):
            raise ValueError(f"{WEIGHTS} or {MANIFEST} was cut off or changed")
        arrays = safetensors.numpy.load(weights)
        migrate(version, kind, config, arrays)
        return kind, config, arrays


def load_kind(folder: Folder, wanted: str) -> tuple[dict[str, Any], Arrays]:
    """The config and arrays of a model that must be of this kind."""
    kind, config, arrays = load_model(folder)
    if kind != wanted:
        mend = f"open it with {_OPENERS[kind]}.load" if kind in _OPENERS else "upgrade gugo_engine"
        raise ModelError(f"{folder} holds a model of kind {kind!r}, not {wanted!r}: {mend}")
    return config, arrays


def model_kind(folder: Folder) -> str | None:
    """The kind of model in `folder`, or None if it holds no readable manifest of this package."""
    try:
        kind = _read_manifest(folder).get("kind")
    except ModelError:
        return None
    return kind if isinstance(kind, str) else None


def check_destination(folder: Folder) -> None:
    """Raises unless `folder` is absent, empty, or holds one of our models and nothing else."""
    import tempfile

    from .atomic import is_pinned

    path = Path(folder)
    try:
        nearest = next(p for p in (path, *path.absolute().parents) if p.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, and a model is a folder: choose another name")
        names = set(os.listdir(path) if nearest == path else ()) - _LEFT_BY_FILE_BROWSERS
    except OSError as error:
        raise InputError(f"cannot save to {folder}: {error.strerror or error}") from error
    if names and model_kind(path) is None:
        raise InputError(f"{folder} is not a model, so it is left alone: choose another folder")
    if others := sorted(names - {MANIFEST, WEIGHTS}):
        raise InputError(
            f"{folder} also holds {others[0]!r}, which saving would delete: "
            "move that or choose another folder"
        )
    real = nearest.resolve()
    try:  # Permission bits do not tell of a read-only or full disk; only writing does.
        beside = nearest == path and not is_pinned(real)
        os.rmdir(tempfile.mkdtemp(".tmp", ".", real.parent if beside else real))
    except OSError as error:
        raise InputError(f"cannot save to {folder}: {error.strerror or error}") from error


@contextmanager
def reading(folder: Folder) -> Iterator[None]:
    """Reports whatever goes wrong in making sense of a model's contents as damage to it."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        GugoError,
        LookupError,
        OSError,
        RuntimeError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ) as error:
        if isinstance(error, ModelError | ImportError):
            raise
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = " ".join(cause.split())[:200]
        raise ModelError(f"the model in {folder} is damaged ({cause}): copy it again") from error


def _read_manifest(folder: Folder) -> dict[str, Any]:
    path = Path(folder) / MANIFEST
    if not os.path.isfile(path):
        raise ModelError(f"{folder} is not a model: it has no {MANIFEST}")
    with reading(folder):
        manifest = json.loads(path.read_bytes())
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ModelError(f"{folder} is not a model: its {MANIFEST} is not {FORMAT}'s")
    return manifest


def _checksum(kind: str, config: Any, weights: bytes) -> str:
    """Of the parsed config, so a tool that changes line ends or indents does no harm."""
    digest = hashlib.sha256(json.dumps([kind, config], sort_keys=True).encode())
    digest.update(weights)
    return digest.hexdigest()
