"""The parts that need torch. Nothing else in the package imports it."""

from ..errors import MissingExtraError

try:
    import torch  # noqa: F401
    import transformers  # noqa: F401
except ImportError as error:
    raise MissingExtraError(
        f'this needs {error.name or "torch"}: run pip install "gugo_engine[neural]", or train '
        "with no encoder (--encoder none, or encoder=None)"
    ) from None
