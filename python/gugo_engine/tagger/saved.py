"""What every saved tagger holds beside its scorer. It can be read without torch or an encoder."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..files.storage import Arrays
from ..learn.clue_set import MinedClue
from ..learn.stage import Stage
from . import learned

if TYPE_CHECKING:
    from ..rules.collection import Rules


class Additions(NamedTuple):
    """The stages that `fit` and `tune` learned on top of a scorer, and the model's own rules."""

    fitted: tuple[Stage, ...]
    tuned: tuple[Stage, ...]
    rules: Rules | None

    def pack(self) -> tuple[dict[str, Any], Arrays]:
        fitted, arrays = learned.pack(self.fitted, "fitted")
        tuned, more = learned.pack(self.tuned, "tuned")
        rules = self.rules._text if self.rules else None
        return {"fitted": fitted, "tuned": tuned, "rules": rules}, arrays | more

    @classmethod
    def unpack(cls, labels: Sequence[str], config: dict[str, Any], arrays: Arrays) -> Additions:
        """Raises what `storage.reading` reports as damage."""
        rules = None
        if config["rules"] is not None:
            from ..rules.collection import Rules

            rules = Rules.parse(config["rules"])
            inner = config["inner"]["labels"] if "inner" in config else []  # Of nested spans.
            rules.check([*dict.fromkeys([*labels, *inner])])
        fitted, tuned = (learned.unpack(labels, config[k], arrays, k) for k in ("fitted", "tuned"))
        return cls(fitted, tuned, rules)


def listed(own: list[MinedClue], stages: Iterable[Stage], limit: int | None) -> list[MinedClue]:
    """A scorer's `own` clues and those of the stages, heaviest first."""
    found = own + [
        MinedClue(text, labels, (), None, count, 0.0, weight)
        for stage in stages
        for text, labels, count, weight in stage.listed()
    ]
    return sorted(found, key=lambda clue: -abs(clue.weight))[:limit]
