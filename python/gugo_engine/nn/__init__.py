"""A CRF layer for torch that trains through the clues."""

from ..errors import MissingExtraError

try:
    import torch  # noqa: F401
except ImportError:
    raise MissingExtraError("gugo_engine.nn needs torch: run pip install torch") from None

from .crf import CRF

__all__ = ["CRF"]
