"""The stages that `fit` and `tune` put on top of a scorer, as a saved model holds them.

Each stage has `boards`, which takes a board for each sequence and gives new ones; `fired` and
`listed`, which say in words what it adds; and `pack` and `unpack`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from ..files.storage import Arrays
from ..learn.long_range.model import LongRange
from .score_map import ScoreMap

Learned: TypeAlias = LongRange | ScoreMap

_KINDS: dict[str, type[Learned]] = {"long_range": LongRange, "score_map": ScoreMap}


def pack(stages: Sequence[Learned], name: str) -> tuple[list[dict[str, Any]], Arrays]:
    """Each stage's config, and all their arrays, whose names start with `name`."""
    kinds = {kind: key for key, kind in _KINDS.items()}
    configs = []
    arrays: Arrays = {}
    for number, stage in enumerate(stages):
        config, own = stage.pack()
        configs.append({"kind": kinds[type(stage)], **config})
        arrays |= {f"{name}.{number}.{key}": array for key, array in own.items()}
    return configs, arrays


def unpack(
    labels: Sequence[str], configs: list[dict[str, Any]], arrays: Arrays, name: str
) -> tuple[Learned, ...]:
    """Raises what `storage.reading` reports as damage."""
    stages = []
    for number, config in enumerate(configs):
        prefix = f"{name}.{number}."
        own = {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
        stages.append(_KINDS[config["kind"]].unpack(labels, config, own))
    return tuple(stages)
