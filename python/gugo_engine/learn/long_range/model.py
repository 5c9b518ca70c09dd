"""A model's long-range clues: for the engine, in words, and as JSON and arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...clues import Clues
from ...clues.board import Board, with_clues
from ...files.storage import Arrays
from ...text.spans import span_labels
from .events import FAMILIES, TABLES
from .links import RELATIONS, Links, Texts
from .mentions import CONDITIONS
from .relations import MOST_TYPES, Fired, Listed, Relations


@dataclass(frozen=True, eq=False)
class LongRange:
    """Clues over each whole sequence, and links within each document. Either may be None."""

    labels: tuple[str, ...]
    relations: Relations | None = None
    mentions: Links | None = None
    fits_chain: ClassVar[bool] = False

    @classmethod
    def none(cls, labels: Sequence[str]) -> "LongRange":
        return cls(tuple(labels))

    def __bool__(self) -> bool:
        return bool(self.families)

    @property
    def families(self) -> tuple[str, ...]:
        return (*(self.relations.families if self.relations else ()), *["links"] * self.has_links)

    @cached_property
    def shared(self) -> Clues:
        """For the board of every sequence. `Clues.chain` drops all of them."""
        return Clues(self.relations.clue if self.relations else ())

    def boards(self, boards: Sequence[Board]) -> list[Board]:
        """Each sequence's board, with `shared`."""
        return with_clues(boards, self.shared) if self.relations else list(boards)

    @property
    def has_links(self) -> bool:
        return self.mentions is not None

    def links(self, documents: Texts) -> list[Clues]:
        """For each document, given as all its fragments and its sequences' boards."""
        return self.mentions.clues(documents) if self.mentions else [Clues() for _ in documents]

    def fired(self, labels: Sequence[int]) -> list[Fired]:
        """What `shared` adds to one sequence's labels, in words."""
        return list(self.relations.fired(labels)) if self.relations and len(labels) else []

    def fired_links(
        self, fragments: Sequence[str], links: Clues, labels: Sequence[int]
    ) -> list[Fired]:
        """What one document's `links` add to its labels, in words."""
        return list(self.mentions.fired(fragments, links, labels)) if self.mentions else []

    def listed(self) -> list[Listed]:
        """Every clue in words, heaviest first."""
        found = [clue for part in (self.relations, self.mentions) if part for clue in part.listed()]
        return sorted(found, key=lambda clue: -abs(clue[3]))

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        config: dict[str, Any] = {"relations": None, "links": None}
        arrays: Arrays = {}
        if relations := self.relations:
            marks, families = relations.meaning.labels, relations.families
            config["relations"] = {"span_labels": list(marks), "families": list(families)}
            arrays["opening"] = np.array([relations.opening])
            for table in TABLES:
                arrays[f"{table}.weights"] = relations.weights[table]
                arrays[f"{table}.counts"] = relations.counts[table]
        if links := self.mentions:
            marks, words = links.meaning.labels, list(links.frequencies)
            config["links"] = {"span_labels": list(marks), "words": words}
            arrays["links.weights"], arrays["links.counts"] = links.weights, links.counts
            arrays["links.frequencies"] = np.array(list(links.frequencies.values()), np.int32)
        return config, arrays

    @classmethod
    def unpack(cls, labels: Sequence[str], config: dict[str, Any], arrays: Arrays) -> "LongRange":
        """Raises what `storage.reading` reports as damage."""

        def read(name: str, dtype: type, *shape: int, most: float = 1e9) -> Any:
            array = arrays[name]
            _require(array.shape == shape and array.dtype == dtype, name)
            _require(bool(((array > -1e9) & (array <= most)).all()), name)  # NaN fails too.
            return array

        relations, links = None, None
        if (part := config["relations"]) is not None:
            meaning = span_labels(_texts(part, "span_labels", len(labels)))
            families, size = _texts(part, "families"), len(meaning.type_names)
            _require(bool(families) and set(families) <= FAMILIES.keys(), "families")
            _require(0 < size <= MOST_TYPES, "span_labels")
            shapes = {
                "before": (size, size),
                "follows": (size + 1,) * 2,
                "without": (size + 1, size),
            }
            relations = Relations(
                meaning,
                families,
                {t: read(f"{t}.weights", np.float64, *shapes[t], most=0) for t in TABLES},
                {t: read(f"{t}.counts", np.int32, *shapes[t]) for t in TABLES},
                float(read("opening", np.float64, 1)[0]),
            )
        if (part := config["links"]) is not None:
            words, shape = _texts(part, "words"), (len(CONDITIONS), len(RELATIONS))
            frequencies = read("links.frequencies", np.int32, len(words)).tolist()
            links = Links(
                span_labels(_texts(part, "span_labels", len(labels))),
                read("links.weights", np.float64, *shape),
                read("links.counts", np.int32, *shape),
                dict(zip(words, frequencies, strict=True)),
            )
        return cls(tuple(labels), relations, links)


def _texts(config: dict[str, Any], key: str, count: int | None = None) -> tuple[str, ...]:
    texts = config[key]
    _require(isinstance(texts, list) and all(isinstance(text, str) for text in texts), key)
    _require(count in (None, len(texts)), key)
    return tuple(texts)


def _require(holds: bool, name: str) -> None:
    if not holds:
        raise ValueError(f"the long-range {name} is not valid")
