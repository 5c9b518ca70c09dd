"""A set of clues as JSON and arrays, and back. What is read is checked before anything uses it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files.storage import Arrays
from .clue_set import ClueSet
from .examples import MOST_LABELS
from .features import PHRASES, template
from .mining import FAR_OFFSETS, LARGEST_TABLE_A_SQUARE, ClueTable
from .weights import Chain

_CHAIN_KINDS = [((0,), True), ((0, 1), False), ((0, 1), True)]


def pack(clues: ClueSet) -> tuple[dict[str, Any], Arrays]:
    config = {
        "labels": clues.labels,
        "unit": clues.unit,
        "scheme": clues.scheme,
        "far_offsets": [table.offsets for table in clues.far],
        "features": clues.features,
    }
    arrays = {"scale": np.array([clues.chain.scale]), "bias": clues.chain.bias}
    for number, table in enumerate(clues.tables):
        arrays |= {f"clues.{number}.{name}": getattr(table, name) for name in table.COLUMNS}
    return config, arrays


def unpack(config: dict[str, Any], arrays: Arrays) -> ClueSet:
    """Raises what `storage.reading` reports as damage."""
    labels, features = _names(config, "labels"), _names(config, "features")
    c = len(labels)
    _require(0 < c <= MOST_LABELS, "labels")
    _require(all(template(name) in PHRASES for name in features), "features")
    _require(config["unit"] in ("word", "text"), "unit")
    _require(config["scheme"] in (None, "iob1", "iob2", "bioes", "bilou"), "scheme")
    kinds = _CHAIN_KINDS.copy()
    for stored in config["far_offsets"]:
        _require(c <= FAR_OFFSETS.get(tuple(stored), 0), "far_offsets")
        kinds.append((tuple(map(int, stored)), False))
    tables = []
    for number, (offsets, conditioned) in enumerate(kinds):
        name = f"clues.{number}"
        shape = (len(arrays[f"{name}.cells"]),)
        columns = [
            _array(arrays, f"{name}.{column}", shape, np.int32 if k < 4 else np.float32)
            for k, column in enumerate(ClueTable.COLUMNS)
        ]
        table = ClueTable(offsets, conditioned, *columns)
        # SciPy and the engine trust these indices.
        _require(_within(table.features, len(features) if conditioned else 1), name)
        _require(_within(table.cells, c ** len(offsets)), name)
        _require(bool((np.diff(table.keys(c)) > 0).all()), name)
        tables.append(table)
    _require(not len(tables[2]) or c * c <= LARGEST_TABLE_A_SQUARE, "clues.2")
    scale, bias = (
        _array(arrays, "scale", (1,), np.float64),
        _array(arrays, "bias", (c,), np.float64),
    )
    chain = Chain(float(scale[0]), bias, *tables[:3])
    clues = ClueSet(labels, config["unit"], config["scheme"], features, chain, tuple(tables[3:]))
    _ = clues.shared  # Compiling them finds a scheme that does not suit the labels.
    return clues


def _names(config: dict[str, Any], key: str) -> tuple[str, ...]:
    names = config[key]
    _require(isinstance(names, list) and all(isinstance(name, str) for name in names), key)
    _require(len(set(names)) == len(names), key)
    return tuple(names)


def _array(arrays: Arrays, name: str, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    array = arrays[name]
    _require(array.shape == shape and array.dtype == dtype, name)
    _require(dtype == np.int32 or bool((np.abs(array) < 1e9).all()), name)  # NaN fails too.
    return array


def _within(indices: NDArray[np.int32], limit: int) -> bool:
    return bool(((indices >= 0) & (indices < limit)).all())


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise ValueError(f"{name} is not valid")
