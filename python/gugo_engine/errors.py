"""Every failure that a caller can act on."""

from collections.abc import Sequence


class GugoError(Exception):
    """The base of this package's errors."""

    sequences: Sequence[int] = ()  # Where a tagger raises it: the inputs on the board that failed.


class InputError(GugoError, ValueError):
    """An argument or a file is wrong. The message names it, the place and the mend."""


class InfeasibleError(GugoError):
    """It is proved that the bans leave no labeling."""


class BudgetError(GugoError):
    """The search ended with neither a legal labeling nor a proof that there is none."""


class ModelError(GugoError):
    """A model cannot be used: it is missing, damaged, not fitted, or from a newer format."""


class MissingExtraError(GugoError, ImportError):
    """An optional dependency is not installed. The message gives the command."""
