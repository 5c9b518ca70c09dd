"""A labeler's folder but for its networks, which can so be read without torch or the encoder."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..files.storage import Arrays
from ..learn import stored
from ..learn.clue_set import ClueSet, MinedClue
from ..rules import Rules
from ..rules.reading import FORMAT_1
from ..text.words import CUTS

if TYPE_CHECKING:
    from ..learn.long_range.model import LongRange
    from ..tagger.tuning import Tuning

PARAMS = ("encoder", "seed", "unit", "scheme", "network", "weights", "screen", "long_range")
# What a model of format 1 has in place of the entries that it lacks.
_FORMAT_1 = {
    "cut": "punctuation",
    "feature_keys": ["text"],
    "feature_columns": [],
    "spacing": "legacy",
    "tuning": None,
}


@dataclass(frozen=True)
class Saved:
    params: dict[str, Any]
    rules: Rules | None
    clues: ClueSet
    tuning: "Tuning | None"
    cut: str
    feature_keys: tuple[str, ...]
    feature_columns: tuple[int | str, ...]
    spacing: Any  # The encoder's, which checks it.

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        clues, arrays = stored.pack(self.clues)
        tuning, tuned = (None, {}) if self.tuning is None else self.tuning.pack()
        config = {name: getattr(self, name) for name in ("params", *_FORMAT_1)}
        rules = self.rules._text if self.rules else None
        return config | {"rules": rules, "tuning": tuning} | clues, arrays | tuned

    @classmethod
    def unpack(cls, config: dict[str, Any], arrays: Arrays) -> "Saved":
        """Raises what `storage.reading` reports as damage."""
        if stored.is_format_1(config):
            config = _FORMAT_1 | config | {"params": {"long_range": True} | config["params"]}
            if config["rules"]:
                config["rules"] += FORMAT_1
        clues, tuning = stored.unpack(config, arrays), None
        rules = None if config["rules"] is None else Rules.parse(config["rules"])
        if rules:
            rules.check(clues.labels)
        if config["tuning"] is not None:
            from ..tagger.tuning import Tuning

            tuning = Tuning.unpack(clues.labels, config["tuning"], arrays)
        keys, columns = tuple(config["feature_keys"]), tuple(config["feature_columns"])
        if not (set(map(type, keys)) <= {str} and set(map(type, columns)) <= {int, str}):
            raise ValueError("feature_keys or feature_columns is not valid")
        if config["cut"] not in CUTS:
            raise ValueError("cut is not valid")
        params = {name: config["params"][name] for name in PARAMS}
        return cls(params, rules, clues, tuning, config["cut"], keys, columns, config["spacing"])


def listed(clues: ClueSet, tuning: "Tuning | None", limit: int | None) -> list[MinedClue]:
    """The chain's clues and the long-range ones, learned or tuned, heaviest first."""
    return with_long_range(
        clues.listed(limit), [clues.long_range, tuning.long_range if tuning else None], limit
    )


def with_long_range(
    chain: list[MinedClue], learned: Iterable["LongRange | None"], limit: int | None
) -> list[MinedClue]:
    found = chain + [
        MinedClue(text, labels, (), None, count, 0.0, weight)
        for each in filter(None, learned)
        for text, labels, count, weight in each.listed()
    ]
    return sorted(found, key=lambda clue: -abs(clue.weight))[:limit]


def saved_clues(
    config: dict[str, Any], arrays: Arrays, limit: int | None = None
) -> tuple[tuple[str, ...], list[MinedClue]]:
    """A saved model's labels, and what its `mined_clues` gives."""
    saved = Saved.unpack(config, arrays)
    return saved.clues.labels, listed(saved.clues, saved.tuning, limit)
