"""Hand-written clues, read from TOML. docs/rules.md describes the format.

The package is loaded only once a rule is given, since that takes as long as opening a model.
"""

import os
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from .collection import Rules

RulesLike: TypeAlias = "Rules | str | os.PathLike[str] | None"


def as_rules(rules: RulesLike) -> "Rules | None":
    """What `rules=` takes everywhere: `Rules`, the path of a file, or None."""
    if rules is None:
        return None
    from .collection import given_rules

    return given_rules(rules)
