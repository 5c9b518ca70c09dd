"""A set of clues as JSON and arrays, and back. What is read is checked before anything uses it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files.storage import Arrays
from ..text.spans import SCHEMES
from .clue_set import ClueSet
from .tables import (
    HIGHER_ORDER_OFFSETS,
    LARGEST_TABLE_A_SQUARE,
    MOST_LABELS,
    Chain,
    ClueTable,
    LabelSets,
)
from .vocabulary import NO_HASHES, Vocabulary
from .word_vectors import WordVectors

_CHAIN_KINDS = [((0,), True), ((0, 1), False), ((0, 1), True)]


def pack(clues: ClueSet) -> tuple[dict[str, Any], Arrays]:
    config: dict[str, Any] = {
        "labels": clues.labels,
        "unit": clues.unit,
        "scheme": clues.scheme,
        "far_offsets": [table.offsets for table in clues.higher_order],
        "sets": list(clues.chain.sets.items()),  # Order matters, and JSON's objects promise none.
    }
    arrays = {"scale": np.array([clues.chain.scale]), "bias": clues.chain.bias}
    arrays["features.text"] = np.frombuffer(clues.vocabulary.text, np.uint8)
    arrays["features.ends"] = clues.vocabulary.ends
    arrays["features.withheld"] = clues.vocabulary.withheld
    if (vectors := clues.vectors) and clues.chain.vector_weights is not None:
        config["vectors"] = {"scale": vectors.scale, "accents": vectors.accents}
        arrays["vectors.text"] = np.frombuffer(vectors.text, np.uint8)
        arrays |= {"vectors.ends": vectors.ends, "vectors.table": vectors.table}
        arrays["vectors.weights"] = clues.chain.vector_weights
    for number, table in enumerate(clues.tables):
        arrays |= {f"clues.{number}.{name}": getattr(table, name) for name in table.COLUMNS}
    return config, arrays


def unpack(config: dict[str, Any], arrays: Arrays) -> ClueSet:
    """Raises what `storage.reading` reports as damage."""
    labels = tuple(_strings(config["labels"], "labels"))
    c = len(labels)
    _require(0 < len(set(labels)) == c <= MOST_LABELS, "labels")
    _require(config["unit"] in ("word", "text"), "unit")
    _require(config["scheme"] in (None, *SCHEMES), "scheme")
    withheld = arrays.get("features.withheld", NO_HASHES)
    _require(withheld.dtype == np.uint64, "features")
    vocabulary = Vocabulary(*_names(arrays, "features"), withheld)
    sets = _sets(config["sets"], c)
    kinds = _CHAIN_KINDS.copy()
    for stored in config["far_offsets"]:
        _require(c <= HIGHER_ORDER_OFFSETS.get(tuple(stored), 0), "far_offsets")
        kinds.append((tuple(map(int, stored)), False))
    tables = []
    for number, (offsets, conditioned) in enumerate(kinds):
        name = f"clues.{number}"
        table = _table(arrays, name, offsets, conditioned)
        _require(_within(table.features, len(vocabulary) if conditioned else 1), name)
        _require(_within(table.cells, c ** len(offsets) if number else c + len(sets)), name)
        _require(bool((np.diff(table.keys()) > 0).all()), name)
        tables.append(table)
    _require(not len(tables[2]) or c * c <= LARGEST_TABLE_A_SQUARE, "clues.2")
    scale = float(_array(arrays, "scale", (1,), np.float64)[0])
    bias = _array(arrays, "bias", (c,), np.float64)
    vectors, dense = None, None
    if "vectors" in config:
        vectors = _vectors(config["vectors"], arrays)
        dense = _array(arrays, "vectors.weights", (c, int(vectors.sizes.sum())), np.float32)
    chain = Chain(scale, bias, tables[0], tables[1], tables[2], sets, len(vocabulary), dense)
    higher_order = tuple(tables[3:])
    clues = ClueSet(
        labels, config["unit"], config["scheme"], vocabulary, chain, higher_order, vectors
    )
    _ = clues.shared  # Compiling them finds a scheme that does not suit the labels.
    return clues


def _names(arrays: Arrays, name: str) -> tuple[bytes, NDArray[np.int64]]:
    text, ends = arrays[f"{name}.text"], arrays[f"{name}.ends"]
    _require(text.dtype == np.uint8 and ends.dtype == np.int64 and ends.ndim == 1, name)
    return text.tobytes(), ends


def _vectors(config: dict[str, Any], arrays: Arrays) -> WordVectors:
    table, scale = arrays["vectors.table"], config["scale"]
    _require(table.dtype == np.int8 and table.ndim == 2 and 0 < scale < 1e9, "vectors")
    return WordVectors(*_names(arrays, "vectors"), table, scale, bool(config["accents"]))


def _table(arrays: Arrays, name: str, offsets: tuple[int, ...], conditioned: bool) -> ClueTable:
    shape = (len(arrays[f"{name}.cells"]),)
    columns = [
        _array(arrays, f"{name}.{column}", shape, np.int32 if k < 4 else np.float32)
        for k, column in enumerate(ClueTable.COLUMNS)
    ]
    return ClueTable(offsets, conditioned, *columns)


def _sets(stored: Any, classes: int) -> LabelSets:
    sets = dict(stored)
    _strings(list(sets), "sets")
    _require(len(sets) <= 2 * classes, "sets")
    for members in sets.values():
        _require(isinstance(members, list) and len(set(members)) == len(members), "sets")
        _require(all(type(label) is int and 0 <= label < classes for label in members), "sets")
    return sets


def _strings(names: Any, key: str) -> list[str]:
    _require(isinstance(names, list) and set(map(type, names)) <= {str}, key)
    return list(names)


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
