"""The stages that `fit` and `tune` put on top of a scorer, as a saved model holds them."""

from collections.abc import Sequence
from importlib import import_module

from ..files.storage import Arrays
from ..learn.stage import Config, Stage

# Each kind's module and class. A model starts sooner for loading only those that it has.
_KINDS = {
    "temperature": ("..learn.temperature", "Temperature"),
    "score_map": (".score_map", "ScoreMap"),
    "links": ("..learn.long_range.links", "Links"),
    "relations": ("..learn.long_range.relations", "Relations"),
    "openings": ("..learn.openings", "Openings"),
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
        module, kind = _KINDS[config["kind"]]
        stages.append(getattr(import_module(module, __package__), kind).unpack(labels, config, own))
    return tuple(stages)
