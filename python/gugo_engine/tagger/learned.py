"""The stages that `fit` and `tune` put on top of a scorer, as a saved model holds them."""

from collections.abc import Sequence

from ..files.storage import Arrays
from ..learn.long_range.links import Links
from ..learn.long_range.relations import Relations
from ..learn.openings import Openings
from ..learn.stage import Config, Stage
from ..learn.temperature import Temperature
from .score_map import ScoreMap

_KINDS: dict[str, type[Stage]] = {
    each.kind: each for each in (Temperature, ScoreMap, Relations, Links, Openings)
}


def pack(stages: Sequence[Stage], name: str) -> tuple[list[Config], Arrays]:
    """Each stage's config, and all their arrays, whose names start with `name`."""
    configs = []
    arrays: Arrays = {}
    for number, stage in enumerate(stages):
        config, own = stage.pack()
        configs.append({"kind": stage.kind, **config})
        arrays |= {f"{name}.{number}.{key}": array for key, array in own.items()}
    return configs, arrays


def unpack(
    labels: Sequence[str], configs: list[Config], arrays: Arrays, name: str
) -> tuple[Stage, ...]:
    """Raises what `storage.reading` reports as damage."""
    stages = []
    for number, config in enumerate(configs):
        prefix = f"{name}.{number}."
        own = {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
        stages.append(_KINDS[config["kind"]].unpack(labels, config, own))
    return tuple(stages)
