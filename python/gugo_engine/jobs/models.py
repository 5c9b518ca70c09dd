"""Open whichever kind of model a name stands for."""

import os
import re
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import InputError, ModelError
from ..files.storage import MANIFEST, load_model, model_kind, reading
from ..pretrained import PretrainedTagger

if TYPE_CHECKING:
    from ..learn.clue_set import MinedClue
    from ..mm_tag import MMTag
    from ..tagger import Tagger

Model: TypeAlias = "Tagger | MMTag"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DEVICE = re.compile(r"(cpu|cuda|mps|xpu)(:[0-9]+)?")
_SAVED_WHEN_TUNED = ("scheme", "window", "labels", "revision")


@dataclass(frozen=True)
class ModelSpec:
    """A folder or a hub name, and how to open it. The fields after `encoder` are those of a
    `PretrainedTagger`, and None where they were not given."""

    name: str
    device: str | None = None
    encoder: str | None = None
    scheme: str | None = None
    window: int | None = None
    labels: tuple[str, ...] | None = None
    revision: str | None = None
    dtype: str | None = None
    batch_size: int | None = None

    def absolute(self) -> "ModelSpec":
        """As a worker that runs in another folder must be given it."""

        def found(name: str) -> str:
            return os.path.abspath(name) if os.path.exists(name) else name

        return replace(self, name=found(self.name), encoder=self.encoder and found(self.encoder))


def open_model(name: str | Path, device: str | None = None) -> Model:
    return open_spec(ModelSpec(str(name), device))


def open_spec(spec: ModelSpec) -> Model:
    """A saved model of any kind from its folder, or a transformers tagger by folder or hub name."""
    given: dict[str, Any] = {key: value for key, value in vars(spec).items() if value is not None}
    name, device, encoder = given.pop("name"), given.pop("device", None), given.pop("encoder", None)
    if is_transformers_model(name):
        if encoder is not None:
            raise InputError("--encoder is for trained models; a transformers tagger has its own")
        return _transformers_tagger(name, device, given)
    path = Path(name)
    if not path.is_dir():
        raise ModelError(f"{name}: no such folder; a name on the hub has the form owner/model")
    kind = model_kind(path)
    for key in given:
        if kind != "pretrained" or key in _SAVED_WHEN_TUNED:
            flag = key.replace("labels", "label-names").replace("_", "-")
            raise InputError(f"--{flag} is for transformers taggers; a saved model knows its own")
    if kind == "pretrained":
        return PretrainedTagger.load(path, device, encoder=encoder, **given)
    if kind == "gugo":
        from ..labeler import Labeler

        labeler = Labeler.load(path, device=device, encoder=encoder)
        if not labeler._has_network:
            check_idle_device(device)
        return labeler
    if kind == "mm-tag":
        from ..mm_tag import MMTag

        return MMTag.load(path, device=device, encoder=encoder)
    load_model(path)  # It names the damage, or the newer format.
    raise ModelError(f"{name} holds a model of a kind that this release lacks: {kind!r}")


def _transformers_tagger(name: str, device: str | None, given: dict[str, Any]) -> PretrainedTagger:
    tagger = PretrainedTagger(name, device=device, **given)
    own = tagger._model.classifier.labels
    if own != list(given.get("labels", own)) and set(own) == set(given["labels"]):
        warnings.warn(
            "--label-names puts the model's own names in another order; to name only a file's "
            "integer tags, use --tag-names",
            stacklevel=1,
        )
    return tagger


def learned_clues(folder: Path, limit: int | None) -> tuple[tuple[str, ...], list["MinedClue"]]:
    """A saved model's labels and clues. Its network, which is slow to load, is left alone."""
    from ..learn import stored
    from ..tagger.saved import Additions, listed

    kind, config, arrays = load_model(folder)
    if kind not in ("gugo", "pretrained"):
        raise ModelError(f"{folder} holds a model of kind {kind!r}, which has no mined clues")
    with reading(folder):
        chain = stored.unpack(config, arrays) if kind == "gugo" else None
        labels = chain.labels if chain else tuple(config["params"]["labels"])
        fitted, tuned, _ = Additions.unpack(labels, config, arrays)
        return labels, listed(chain.listed(limit) if chain else [], fitted + tuned, limit)


def check_idle_device(device: str | None) -> None:
    """For a model with no network to place. There may be no torch to ask."""
    if device in (None, "auto", "cpu"):
        return
    if not _DEVICE.fullmatch(device):
        raise InputError(f"--device {device} is not a device, such as cpu, cuda, cuda:1 or mps")
    warnings.warn(f"--device {device} is not used: the model has no encoder", stacklevel=1)


def is_transformers_model(name: str) -> bool:
    """`runs/missing` is a mistyped folder, not a hub name, if `runs` is a folder here."""
    path = Path(name)
    if path.exists():
        return (path / "config.json").is_file() and not (path / MANIFEST).exists()
    return _HUB_NAME.fullmatch(name) is not None and not path.parent.is_dir()
