"""Open whichever kind of model a name stands for."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import InputError, ModelError
from ..files.storage import MANIFEST, load_model, model_kind

if TYPE_CHECKING:
    from ..mm_tag import MMTag
    from ..tagger import Tagger

Model: TypeAlias = "Tagger | MMTag"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DEVICE = re.compile(r"(cpu|cuda|mps|xpu)(:[0-9]+)?")


def open_model(
    name: str | Path, device: str | None = None, encoder: str | None = None, **pretrained: Any
) -> Model:
    """A Labeler or an MMTag from its folder, or a transformers tagger by folder or hub name.

    `pretrained` are settings that only the last takes; one that is None was not given.
    """
    path = Path(name)
    given = {key: value for key, value in pretrained.items() if value is not None}
    if is_transformers_model(str(name)):
        if encoder is not None:
            raise InputError("--encoder is for trained models; a transformers tagger has its own")
        from ..pretrained import PretrainedTagger

        return PretrainedTagger(str(name), device=device, **given)
    if not path.is_dir():
        raise ModelError(f"{name}: no such folder; a name on the hub has the form owner/model")
    if given:
        flag = "--" + next(iter(given)).replace("labels", "label-names")
        raise InputError(f"{flag} is for transformers taggers; a trained model knows its own")
    kind = model_kind(path)
    if kind == "gugo":
        from ..labeler import Labeler

        labeler = Labeler.load(path, device=device, encoder=encoder)
        if labeler.encoder is None:
            check_idle_device(device)
        return labeler
    if kind == "mm-tag":
        from ..mm_tag import MMTag

        return MMTag.load(path, device=device, encoder=encoder)
    load_model(path)  # It names the damage, or the newer format.
    raise ModelError(f"{name} holds a model of a kind that this release lacks: {kind!r}")


def check_idle_device(device: str | None) -> None:
    """With no encoder there is no network to place, and there may be no torch to ask."""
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


def prose_format(model: Model) -> str:
    """To a model of clauses or sentences, a line of running text is one fragment."""
    return "lines" if getattr(model, "unit_", None) == "text" else "text"
