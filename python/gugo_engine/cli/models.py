"""Open whichever kind of model a name stands for."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ..errors import InputError, ModelError
from ..storage import MANIFEST, load_model, model_kind

if TYPE_CHECKING:
    from ..mm_tag import MMTag
    from ..tagger import Tagger

Model: TypeAlias = "Tagger | MMTag"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def open_model(
    name: str | Path,
    device: str | None = None,
    scheme: str | None = None,
    encoder: str | None = None,
) -> Model:
    """A Labeler or an MMTag from its folder, or a transformers tagger by folder or hub name."""
    path = Path(name)
    if is_transformers_model(str(name)):
        if encoder is not None:
            raise InputError("--encoder is for trained models; a transformers tagger has its own")
        from ..pretrained import PretrainedTagger

        return PretrainedTagger(str(name), device=device, scheme=scheme)
    if path.is_file():
        raise ModelError(f"{name} is a file, but a model is a folder; the model comes first")
    if not path.exists():
        raise ModelError(f"{name}: no such folder; a name on the hub has the form owner/model")
    if scheme is not None:
        raise InputError("--scheme is for transformers taggers; a trained model knows its own")
    kind = model_kind(path)
    if kind == "gugo":
        from ..labeler import Labeler

        return Labeler.load(path, device=device, encoder=encoder)
    if kind == "mm-tag":
        from ..mm_tag import MMTag

        return MMTag.load(path, device=device, encoder=encoder)
    load_model(path)  # It names the damage, or the newer format.
    raise ModelError(f"{name} holds a model of a kind that this release lacks: {kind!r}")


def is_transformers_model(name: str) -> bool:
    """`runs/missing` is a mistyped folder, not a hub name, if `runs` is a folder here."""
    path = Path(name)
    if path.exists():
        return (path / "config.json").is_file() and not (path / MANIFEST).exists()
    return _HUB_NAME.fullmatch(name) is not None and not path.parent.is_dir()


def prose_format(model: Model) -> str:
    """To a model of clauses or sentences, a line of running text is one fragment."""
    return "lines" if getattr(model, "unit_", None) == "text" else "text"
