"""A transformers token-classification model as a `Tagger`."""

from .tagger import PretrainedTagger

__all__ = ["PretrainedTagger"]
