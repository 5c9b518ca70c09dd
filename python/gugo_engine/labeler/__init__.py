"""`Labeler`, which learns priors and clues from labeled text."""

from .labeler import Labeler

__all__ = ["Labeler"]
