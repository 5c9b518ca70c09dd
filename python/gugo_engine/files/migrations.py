"""Brings a saved model of any earlier format to today's, so that nothing else knows of those.

A step never changes once its format is released, and must leave the model's labels as they were.
"""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Config = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

# Format 1 matched rules to the letter, and format 2 marked such rules with a table of their own.
ADDED_EXACT = "exact = true  # As when this model was first saved.\n"
_FORMAT_1_MARK = "\n[[saved]]\nformat = 1\n"
_TEXT_RULE_HEADER = re.compile(r"""^[ \t\ufeff]*\[+[ \t'"]*(text|same_word)[ \t'"]*\].*\n""", re.M)


def migrate(version: int, kind: str, config: Config, arrays: Arrays) -> None:
    """Changes `config` and `arrays` in place. Raises what `storage.reading` reports as damage."""
    for step in _STEPS[version - 1 :]:
        step(kind, config, arrays)


def _to_format_2(kind: str, config: Config, arrays: Arrays) -> None:
    config |= {"cut": "punctuation", "spacing": "legacy"}
    if kind != "gugo":
        return
    config |= {"feature_keys": ["text"], "feature_columns": [], "sets": []}
    config |= {"long_range": None, "tuning": None}
    config["params"]["long_range"] = True
    names = [name.encode(errors="surrogatepass") for name in config.pop("features")]
    arrays["features.text"] = np.frombuffer(b"".join(names), np.uint8)
    arrays["features.ends"] = np.cumsum([len(name) for name in names], dtype=np.int64)
    if config["rules"]:
        config["rules"] += _FORMAT_1_MARK


def _to_format_3(kind: str, config: Config, arrays: Arrays) -> None:
    config["encoder_commit"] = None
    if kind not in ("gugo", "pretrained"):
        return
    config["rules"] = config["rules"] and _with_exact(config["rules"])
    if kind == "pretrained":
        config["params"] |= {"guessed": False, "crf": False}
    config |= {"fitted": [], "tuned": []}
    if (long_range := config.pop("long_range", None)) is not None:
        _add_long_range(long_range, "long_range.", "fitted", config, arrays)
    if (tuning := config.pop("tuning")) is not None:
        config["tuned"].append({"kind": "score_map"})
        _add_long_range(tuning["long_range"], "tuning.long_range.", "tuned", config, arrays)
        _rename(arrays, "tuning.", "tuned.0.")


def _add_long_range(old: Config, prefix: str, name: str, config: Config, arrays: Arrays) -> None:
    """Relations and links become a stage each. Links have 75 more conditions, which weigh 0."""
    stages = config[name]
    if old["links"] is not None:
        for key in (f"{prefix}links.weights", f"{prefix}links.counts"):
            arrays[key] = np.pad(arrays[key], ((0, 75), (0, 0)))
        _rename(arrays, f"{prefix}links.", f"{name}.{len(stages) + bool(old['relations'])}.")
    _rename(arrays, prefix, f"{name}.{len(stages)}.")
    stages += [{"kind": kind, **old[kind]} for kind in ("relations", "links") if old[kind]]


def _with_exact(rules: str) -> str:
    """Rules with `exact = true` where format 2's mark stood. A joined file is a nested string."""

    def nested(match: re.Match[str]) -> str:
        return match[1] + _toml(_with_exact(json.loads(match[2])))

    rules = re.sub(r'(\n\[\[saved\]\]\nrules = )(".*")', nested, rules)
    own, marked, rest = rules.partition(_FORMAT_1_MARK)
    if not marked:
        return rules
    import tomllib  # Only old models need it.

    wanted = tomllib.loads(own.removeprefix("\ufeff"))
    for value in (wanted.get("text", []), wanted.get("same_word", [])):
        for table in value if isinstance(value, list) else [value]:
            table["exact"] = True
    edited = _TEXT_RULE_HEADER.sub(lambda header: header[0] + ADDED_EXACT, own)
    if tomllib.loads(edited.removeprefix("\ufeff")) != wanted:  # Inline tables have no headers.
        edited = "".join(f"{kind} = {_toml(tables)}\n" for kind, tables in wanted.items())
    return edited + rest


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _rename(arrays: Arrays, old_prefix: str, new_prefix: str) -> None:
    for name in [name for name in arrays if name.startswith(old_prefix)]:
        arrays[new_prefix + name.removeprefix(old_prefix)] = arrays.pop(name)


_STEPS = (_to_format_2, _to_format_3)
VERSION = len(_STEPS) + 1
