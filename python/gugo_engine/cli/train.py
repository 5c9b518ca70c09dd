"""`gugo train`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..corpus.records import ReadOptions
from ..errors import InputError
from ..files.storage import check_destination
from ..jobs.inputs import check_inputs, read_labeled
from ..jobs.models import check_idle_device
from ..rules import as_rules
from ..tagger.estimator import DEFAULT_ENCODER
from ..text.spans import ALIASES, SCHEMES
from . import options as shared
from .declaring import PATH, Argument, Option, choice, command, flag, number
from .terminal import progress, tell


@command(
    Argument("train", "TRAIN", "A labeled file."),
    Option(
        "--out",
        "MODEL",
        "The model's folder: new, empty or an old model.",
        type=PATH,
        required=True,
    ),
    Option("--dev", "FILE", "A labeled file to choose settings on. [default: part of TRAIN]"),
    Option(
        "--encoder",
        "NAME|none",
        "A transformers model's hub name or folder, or none.",
        default=DEFAULT_ENCODER,
    ),
    choice("--method", "The kind of labeler.", ["gugo", "mm-tag"], "gugo"),
    shared.RULES,
    number("--seed", "The random seed.", 0, shared.MOST_SEED, default=0),
    shared.DEVICE,
    choice(
        "--unit",
        "Encode words in their sentence, or each text alone. [default: detected]",
        ["word", "text"],
    ),
    choice("--scheme", "The span scheme to enforce.", ["auto", *SCHEMES, *ALIASES, "none"], "auto"),
    choice("--network", "The network's sizes and learning rate.", ["default", "paper"], "default"),
    choice(
        "--weights",
        "Clue weights by likelihood, or as in the paper. [default: fitted]",
        ["fitted", "observed"],
    ),
    flag("--screen", "Test clues on a 10% sample first, as in the paper."),
    flag("--no-long-range", "Train the best chain alone, as a baseline."),
    Option("--label-names", "A,B,...", "Names for the integer tags 0, 1 and so on."),
    number("--rounds", "MM-Tag: passes of training by search.", 0),
    number("--simulations", "MM-Tag: simulations a position.", 1, metavar="K"),
    flag("--no-warm-start", "MM-Tag: learn from search alone."),
    shared.READING,
)
def train(
    train: str,
    out: Path,
    dev: str | None,
    method: str,
    label_names: str | None,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Train a labeler on a labeled file."""
    own: dict[str, dict[str, Any]] = {
        "gugo": {
            "rules": as_rules(settings.pop("rules")),
            "weights": settings.pop("weights"),
            "screen": settings.pop("screen") or None,
            "long_range": False if settings.pop("no_long_range") else None,
        },
        "mm-tag": {
            "rounds": settings.pop("rounds"),
            "simulations": settings.pop("simulations"),
            "warm_start": False if settings.pop("no_warm_start") else None,
        },
    }
    if reading.feature_columns and method != "gugo":
        raise InputError("--feature-column applies only to --method gugo")
    for other, given in own.items():
        for name, value in given.items():
            if other != method and value is not None:
                typed = "no-" * (value is False) + name.replace("_", "-")
                raise InputError(f"--{typed} applies only to --method {other}")
    settings |= {name: value for name, value in own[method].items() if value is not None}
    settings |= {name: None for name in ("encoder", "scheme") if settings[name].lower() == "none"}

    # Whatever can be refused is refused before the training's time is spent.
    check_destination(out)
    if method == "gugo" and settings["encoder"] is None:
        check_idle_device(settings["device"])
    check_inputs([train] if dev is None else [train, dev])
    reading = replace(reading, label_names=shared.listed(label_names))
    corpus, labels = read_labeled(train, reading, tell)
    held_out: tuple[Any, ...] | None = None
    if dev is not None:
        dev_corpus, dev_labels = read_labeled(dev, reading, tell)
        held_out = dev_corpus.fragments, dev_labels, dev_corpus.documents
    started = time.perf_counter()
    with progress(log=True) as report:
        model = _model_class(method)(progress=report, **settings)
        model.fit(corpus.fragments, labels, groups=corpus.documents, dev=held_out)
    model._feature_columns = reading.feature_columns
    model.save(out)
    tell(f"trained in {time.perf_counter() - started:.1f} s, and saved to {out}")


def _model_class(method: str) -> Any:
    if method == "mm-tag":
        from ..mm_tag import MMTag

        return MMTag
    from ..labeler import Labeler

    return Labeler
