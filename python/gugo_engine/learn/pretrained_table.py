"""Makes word vectors from the input table of a pretrained model. No network is run."""

import os
import re
from functools import lru_cache
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from ..errors import ModelError
from .features import searchable
from .word_vectors import WordVectors

_FILES = ("tokenizer.json", "model.safetensors")
_INPUT = re.compile(r"word_embeddings|embed_tokens|tok_embeddings|wte|shared|^embedding")
_MOST_COMPONENTS = 192  # 96 lose 0.2 F1.
_LANE = 8  # The core reads vectors in runs of this many numbers.
_LENGTH = 2.0  # Of a piece's vector, where a feature that a word has counts 1.


def open_vectors(name: str) -> WordVectors:
    """From a folder, or from the hub. What was fetched once is read from the hub's cache."""
    try:
        paths = [_path(name, file) for file in _FILES]
        return _read(*paths, tuple(map(os.path.getmtime, paths)))
    except Exception as error:  # The hub client, tokenizers and safetensors share no base.
        cause = str(error).strip().partition("\n")[0][:160] or type(error).__name__
        raise ModelError(
            f"cannot load the word vectors of {name!r} ({cause}). They come from a Hugging Face "
            f"model or a folder with {' and '.join(_FILES)}: check the name and the connection, "
            "or train without them by giving encoder=None (--encoder none)"
        ) from error


def _path(name: str, file: str) -> str:
    # A hub name has at most one slash, and does not start as a path does.
    if os.path.isdir(name) or name.startswith((".", "/", "~")) or name.count("/") > 1:
        return os.path.join(os.path.expanduser(name), file)
    cached = try_to_load_from_cache(name, file)
    return cached if isinstance(cached, str) else hf_hub_download(name, file)


@lru_cache(maxsize=1)
def _read(tokenizer_path: str, weights_path: str, _changed: tuple[float, ...]) -> WordVectors:
    """The last table is kept, since cross-validation and audits fit many models."""
    tokenizer = Tokenizer.from_file(tokenizer_path)
    accents = not tokenizer.normalizer or not tokenizer.normalizer.normalize_str("é").endswith("e")
    pieces = _pieces(tokenizer, accents)
    rows = _input_table(weights_path, max(pieces.values()) + 1)[list(pieces.values())]
    vectors = _principal_components(rows.astype(np.float32, copy=False))
    step = float(np.abs(vectors).max()) / 127
    encoded = [piece.encode() for piece in pieces]
    ends = np.cumsum([len(piece) for piece in encoded], dtype=np.int64)
    table = np.rint(vectors / step).astype(np.int8)
    return WordVectors(b"".join(encoded), ends, table, _LENGTH * step, accents)


def _pieces(tokenizer: Tokenizer, accents: bool) -> dict[str, int]:
    """Each piece as it is searched for, and its row.

    Decoding a piece after a word shows its text, with a space before it if it opens a word, however
    the tokenizer marks that. Of pieces that differ only in case, the first is the commonest.
    """
    word = tokenizer.encode("a", add_special_tokens=False).ids
    rows = sorted(tokenizer.get_vocab(with_added_tokens=False).values())
    skipped = len(tokenizer.decode(word))
    pieces: dict[str, int] = {}
    for row, text in zip(rows, tokenizer.decode_batch([[*word, r] for r in rows]), strict=True):
        piece = searchable(text[skipped:], accents).strip()
        if piece and "\ufffd" not in piece:  # That stands for part of a character's bytes.
            pieces.setdefault(" " * (text[skipped] == " ") + piece, row)
    return pieces


def _input_table(path: str, least_rows: int) -> NDArray[Any]:
    """The matrix with a row for each piece. A language model's output layer is another."""
    with safe_open(path, "numpy") as weights:
        shapes = {key: weights.get_slice(key).get_shape() for key in weights.keys()}  # noqa: SIM118
        found = [key for key, shape in shapes.items() if len(shape) == 2 and shape[0] >= least_rows]
        if not found:
            raise ValueError("no weight has a row for each of the tokenizer's pieces")
        best = min(found, key=lambda key: (not _INPUT.search(key), shapes[key][0], key))
        return np.asarray(weights.get_tensor(best))


def _principal_components(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row's leading components, scaled to length 1. It overwrites `rows`."""
    rows -= rows.mean(axis=0)
    axes = np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1][:, :_MOST_COMPONENTS]
    vectors = rows @ np.pad(axes, ((0, 0), (0, -axes.shape[1] % _LANE)))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return np.asarray(vectors)
