"""Hand-written clues, read from TOML. docs/rules.md describes the format."""

from .base import Gaps, Rule
from .collection import Rules, RulesLike, as_rules, checked, extended

__all__ = ["Gaps", "Rule", "Rules", "RulesLike", "as_rules", "checked", "extended"]
