"""The usual names of files, columns and JSON keys. Those of one role come likeliest first."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

WORDS = ("word", "words", "token", "tokens", "form", "tokenizedtext")
TEXT = ("fragment", "fragments", *WORDS, "clause", "clauses", "sentences", "text", "sentence")
SINGLE = ("fragment", "word", "token", "form", "clause")  # Never a whole sequence in a cell.
SPANS = ("annotations", "label", "labels", "entities", "ents", "spans")
LABEL = (
    *("label", "labels", "nertag", "nertags", "ner", "biotag", "iobtag", "bio", "iob"),
    *("tag", "tags", "entity", "class", "category", "target", "gold"),
    *("chunk", "chunktag", "chunktags", "upos", "pos", "postag", "postags"),
)
_NUMBERED = ("id", "", "idx", "index", "no", "nr", "num", "number")
SEQUENCE = tuple(stem + end for stem in ("sequence", "seq") for end in _NUMBERED)
SENTENCE = tuple(stem + end for stem in ("sentence", "sent") for end in _NUMBERED)
DOCUMENT = tuple(stem + end for stem in ("document", "doc") for end in _NUMBERED)
_EXTENSIONS = dict.fromkeys((".conll", ".gold_conll", ".iob", ".iob2", ".bio"), "conll")
_EXTENSIONS |= dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl")
_EXTENSIONS |= {f".{format}": format for format in ("conllu", "csv", "tsv")}


def format_of_name(name: str | os.PathLike[str]) -> str | None:
    """The format that a file's extension stands for."""
    return _EXTENSIONS.get(PurePath(os.fspath(name).lower().removesuffix(".gz")).suffix)


def plain(name: str) -> str:
    """A name without case, spaces or punctuation: `Sentence #` is `sentence`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def matches(names: Sequence[str], wanted: Iterable[str]) -> list[int]:
    """The places in `names` of the `wanted` ones, in the order of `wanted`."""
    plains = list(map(plain, names))
    return [i for name in wanted if name in plains for i, own in enumerate(plains) if own == name]


def named(names: Sequence[str], name: str) -> list[int]:
    """The places of a name that the user gave: its exact spelling, or else any other."""
    exact = [place for place, other in enumerate(names) if other.strip() == name.strip()]
    return exact or (matches(names, [plain(name)]) if plain(name) else [])


def keys_for(keys: Sequence[str], given: int | str | None, usual: Iterable[str]) -> list[str]:
    """The JSON keys that may play a role, likeliest first."""
    return [keys[i] for i in (matches(keys, usual) if given is None else named(keys, str(given)))]
