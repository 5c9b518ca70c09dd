"""Opens a transformers model by hub name or folder, on the best device at hand."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from ..errors import InputError, ModelError


def choose_device(device: str | None) -> torch.device:
    """The device asked for, once seen to work; for None or "auto", CUDA, MPS or the CPU."""
    if device is None or device == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(
            f"device {device!r} cannot be used ({_first_line(error)}); try 'cpu'"
        ) from None
    return torch.device(device)


def load_pretrained(name: str, auto_class: Any, device: torch.device) -> tuple[Any, Any]:
    """The tokenizer and the frozen float32 model of `name`. Code that comes with it is not run."""
    # A hub name has at most one slash, and does not start as a path does.
    like_a_path = name.startswith((".", "/", "~")) or "\\" in name or name.count("/") > 1
    if like_a_path and not os.path.isdir(name):
        raise ModelError(f"cannot load {name!r}: there is no such folder")
    try:
        with _quiet():
            model = auto_class.from_pretrained(name, trust_remote_code=False)
            # Byte-level tokenizers know a word by its leading space.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False, add_prefix_space=True
            )
    except Exception as error:  # The hub client, tokenizers and safetensors share no base class.
        raise ModelError(
            f"cannot load {name!r}: give a Hugging Face model's name or a folder that holds one, "
            f"and check the connection ({_first_line(error)})"
        ) from error
    # Given a folder with no vocabulary, transformers makes a tokenizer that knows no word.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)):
        raise ModelError(f"{name!r} has no tokenizer files: save its tokenizer beside the model")
    return tokenizer, model.float().to(device).eval().requires_grad_(False)


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:160] or type(error).__name__


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the report of unused heads and the loading bar, then restores the user's settings."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
