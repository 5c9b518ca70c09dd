"""Corpus files in and out, spans and metrics."""

from .reading import Corpus, read_corpus

__all__ = ["Corpus", "read_corpus"]
