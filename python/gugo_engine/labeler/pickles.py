"""Labelers that were pickled by the release that wrote format 1."""

from typing import Any

import numpy as np

from ..learn import stored


def upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """A labeler's attributes as they are today. `Rules` and encoders upgrade themselves."""
    state = {"long_range": True} | state
    if "_clues" not in state or "feature_keys_" in state:
        return state
    # Today's classes with that release's attributes, from which format 1 is put together.
    old = state["_clues"]
    config = {
        "labels": list(old.labels),
        "unit": old.unit,
        "scheme": old.scheme,
        "far_offsets": [table.offsets for table in old.far],
        "features": list(old.features),
    }
    arrays = {"scale": np.array([old.chain.scale]), "bias": old.chain.bias}
    for number, table in enumerate(old.tables):
        arrays |= {f"clues.{number}.{name}": getattr(table, name) for name in table.COLUMNS}
    return state | {"_clues": stored.unpack(config, arrays), "feature_keys_": ("text",)}
