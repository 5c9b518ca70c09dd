"""Brings a saved model of any earlier format to today's, so that nothing else knows of those.

A step never changes once its format is released, and must leave the model's labels as they were.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Config = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def migrate(version: int, kind: str, config: Config, arrays: Arrays) -> None:
    """Changes `config` and `arrays` in place. Raises what `storage.reading` reports as damage."""
    for step in _STEPS[version - 1 :]:
        step(kind, config, arrays)


def _to_format_2(kind: str, config: Config, arrays: Arrays) -> None:
    config |= {"cut": "punctuation", "spacing": "legacy"}
    if kind != "gugo":
        return
    config |= {"feature_keys": ["text"], "feature_columns": [], "sets": []}
    config |= {"long_range": None, "tuning": None}
    config["params"]["long_range"] = True
    names = [name.encode(errors="surrogatepass") for name in config.pop("features")]
    arrays["features.text"] = np.frombuffer(b"".join(names), np.uint8)
    arrays["features.ends"] = np.cumsum([len(name) for name in names], dtype=np.int64)
    if config["rules"]:
        config["rules"] += "\n[[saved]]\nformat = 1\n"


def _to_format_3(kind: str, config: Config, arrays: Arrays) -> None:
    if kind not in ("gugo", "pretrained"):
        return
    config |= {"fitted": [], "tuned": []}
    if (long_range := config.pop("long_range", None)) is not None:
        config["fitted"] = [{"kind": "long_range", **long_range}]
        _rename(arrays, "long_range.", "fitted.0.")
    if (tuning := config.pop("tuning")) is not None:
        config["tuned"] = [{"kind": "score_map"}, {"kind": "long_range", **tuning["long_range"]}]
        _rename(arrays, "tuning.long_range.", "tuned.1.")
        _rename(arrays, "tuning.", "tuned.0.")


def _rename(arrays: Arrays, old_prefix: str, new_prefix: str) -> None:
    for name in [name for name in arrays if name.startswith(old_prefix)]:
        arrays[new_prefix + name.removeprefix(old_prefix)] = arrays.pop(name)


_STEPS = (_to_format_2, _to_format_3)
VERSION = len(_STEPS) + 1
