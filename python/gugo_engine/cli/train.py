"""`gugo train`."""

import time
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import click

from ..corpus import Corpus
from ..corpus.records import ReadOptions
from ..corpus.spanned import nested
from ..errors import InputError
from ..files.storage import check_destination
from ..jobs.inputs import check_inputs, read_labeled
from ..jobs.models import check_idle_device
from ..rules import as_rules
from ..tagger.estimator import DEFAULT_ENCODER
from ..text.spans import ALIASES, SCHEMES, spans
from ..text.words import detect_cut
from . import options
from .terminal import note, progress, tell


@click.command()
@click.argument("train")
@click.option(
    "--out",
    metavar="MODEL",
    type=options.PATH,
    required=True,
    help="The model's folder: new, empty or an old model.",
)
@click.option(
    "--dev", metavar="FILE", help="A labeled file to choose settings on. [default: part of TRAIN]"
)
@click.option(
    "--encoder",
    metavar="NAME",
    help="vectors (pretrained word vectors), vectors:NAME (those of another model), none (no "
    "download), or a transformers model's hub name or folder, to run frozen. "
    f"[default: vectors; for MM-Tag, {DEFAULT_ENCODER}]",
)
@click.option(
    "--method", type=click.Choice(["gugo", "mm-tag"]), default="gugo", help="The kind of labeler."
)
@options.rules
@click.option("--seed", metavar="N", type=options.SEED, default=0, help="The random seed.")
@options.device
@click.option(
    "--unit",
    type=click.Choice(["word", "text"]),
    help="Encode words in their sentence, or each text alone. [default: detected]",
)
@click.option(
    "--scheme",
    type=click.Choice(["auto", *SCHEMES, *ALIASES, "none"]),
    default="auto",
    help="The span scheme to enforce.",
)
@click.option(
    "--network",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="The network's sizes and learning rate.",
)
@click.option(
    "--weights",
    type=click.Choice(["fitted", "observed"]),
    help="Clue weights by likelihood, or as in the paper. [default: fitted]",
)
@click.option("--screen", is_flag=True, help="Test clues on a 10% sample first, as in the paper.")
@click.option("--no-long-range", is_flag=True, help="Train the best chain alone, as a baseline.")
@click.option("--label-names", metavar="A,B,...", help="Names for the integer tags 0, 1 and so on.")
@click.option(
    "--rounds", metavar="N", type=options.COUNT, help="MM-Tag: passes of training by search."
)
@click.option(
    "--simulations", metavar="K", type=options.POSITIVE, help="MM-Tag: simulations a position."
)
@click.option("--no-warm-start", is_flag=True, help="MM-Tag: learn from search alone.")
@options.reading
def train(
    train: str,
    out: Path,
    dev: str | None,
    method: str,
    label_names: str | None,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """Train a labeler on the labeled file TRAIN."""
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
    for other, chosen in own.items():
        for name, value in chosen.items():
            if other != method and value is not None:
                typed = "no-" * (value is False) + name.replace("_", "-")
                raise InputError(f"--{typed} applies only to --method {other}")
    settings = {
        name: None if name in ("encoder", "scheme") and value.lower() == "none" else value
        for name, value in (settings | own[method]).items()
        if value is not None
    }
    model = _model_class(method)(**settings)

    # Whatever can be refused is refused before the training's time is spent.
    check_destination(out)
    if method == "gugo" and not model._has_network:
        check_idle_device(settings.get("device"))
    check_inputs([train] if dev is None else [train, dev])
    reading = replace(reading, label_names=options.listed(label_names))
    corpus, labels = read_labeled(train, reading, tell)
    given: dict[str, Any] = {"groups": corpus.documents}
    if nested(corpus.spans or ()):
        if method == "gugo":
            given["spans"] = corpus.spans
        else:
            note("MM-Tag learns only the outer spans, not those inside them")
    if dev is not None:
        dev_reading = replace(reading, cut=detect_cut(corpus.fragments))
        given["dev"] = _dev(*read_labeled(dev, dev_reading, tell), "spans" in given)
    started = time.perf_counter()
    with progress(log=True) as model.progress:
        model.fit(corpus.fragments, labels, **given)
    model._feature_columns = reading.feature_columns
    model.save(out)
    tell(f"trained in {time.perf_counter() - started:.1f} s, and saved to {out}")


def _dev(corpus: Corpus, labels: list[list[Any]], as_spans: bool) -> tuple[Any, ...]:
    """Spans cannot say that a label is unknown, so such sequences are then left out."""
    if not as_spans:
        return corpus.fragments, labels, corpus.documents
    columns = corpus.fragments, corpus.spans or list(map(spans, labels)), corpus.documents
    known = [None not in row for row in labels]
    return tuple(list(compress(column, known)) for column in columns)


def _model_class(method: str) -> Any:
    if method == "mm-tag":
        from ..mm_tag import MMTag

        return MMTag
    from ..labeler import Labeler

    return Labeler
