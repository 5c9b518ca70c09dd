"""`gugo train`."""

import enum
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.records import ReadOptions
from ..errors import InputError
from ..files.storage import check_destination
from ..jobs.inputs import check_inputs, read_labeled
from ..jobs.models import check_idle_device
from ..rules import as_rules
from ..text.spans import ALIASES, SCHEMES
from . import options as shared
from .terminal import progress, tell


class Method(enum.StrEnum):
    gugo = "gugo"
    mm_tag = "mm-tag"


class Unit(enum.StrEnum):
    word = "word"
    text = "text"


class Network(enum.StrEnum):
    default = "default"
    paper = "paper"


class Weights(enum.StrEnum):
    fitted = "fitted"
    observed = "observed"


SchemeName = enum.StrEnum("SchemeName", ["auto", *SCHEMES, *ALIASES, "none"])  # type: ignore[misc]


@shared.grouped(reading=shared.read_options)
def train(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help="A labeled file.")],
    out: Annotated[
        Path, typer.Option(metavar="MODEL", help="The model's folder: new, empty or an old model.")
    ],
    dev: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A labeled file to choose settings on. [default: part of TRAIN]",
        ),
    ] = None,
    encoder: Annotated[
        str,
        typer.Option(
            metavar="NAME|none", help="A transformers model's hub name or folder, or none."
        ),
    ] = "google-bert/bert-base-uncased",
    method: Annotated[Method, typer.Option(help="The kind of labeler.")] = Method.gugo,
    rules: shared.RulesFile = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")
    ] = 0,
    device: shared.Device = None,
    unit: Annotated[
        Unit | None,
        typer.Option(
            help="Encode words in their sentence, or each text alone. [default: detected]"
        ),
    ] = None,
    scheme: Annotated[SchemeName, typer.Option(help="The span scheme to enforce.")] = SchemeName[
        "auto"
    ],
    network: Annotated[
        Network, typer.Option(help="The network's sizes and learning rate.")
    ] = Network.default,
    weights: Annotated[
        Weights | None,
        typer.Option(help="Clue weights by likelihood, or as in the paper. [default: fitted]"),
    ] = None,
    screen: Annotated[
        bool, typer.Option("--screen", help="Test clues on a 10% sample first, as in the paper.")
    ] = False,
    no_long_range: Annotated[
        bool, typer.Option("--no-long-range", help="Train the best chain alone, as a baseline.")
    ] = False,
    label_names: Annotated[
        str | None,
        typer.Option(metavar="A,B,...", help="Names for the integer tags 0, 1 and so on."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="MM-Tag: passes of training by search.")
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="MM-Tag: simulations a position.")
    ] = None,
    no_warm_start: Annotated[
        bool, typer.Option("--no-warm-start", help="MM-Tag: learn from search alone.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train a labeler on a labeled file."""
    own: dict[Method, dict[str, Any]] = {
        Method.gugo: {
            "rules": as_rules(rules),
            "weights": weights and weights.value,
            "screen": screen or None,
            "long_range": False if no_long_range else None,
        },
        Method.mm_tag: {
            "rounds": rounds,
            "simulations": simulations,
            "warm_start": False if no_warm_start else None,
        },
    }
    if reading.feature_columns and method is not Method.gugo:
        raise InputError("--feature-column applies only to --method gugo")
    for other, given in own.items():
        for name, value in given.items():
            if other != method and value is not None:
                flag = "no-" * (value is False) + name.replace("_", "-")
                raise InputError(f"--{flag} applies only to --method {other}")
    settings = {name: value for name, value in own[method].items() if value is not None}
    settings |= {
        "encoder": None if encoder.lower() == "none" else encoder,
        "seed": seed,
        "device": device,
        "unit": unit and unit.value,
        "scheme": None if scheme == "none" else scheme.value,
        "network": network.value,
    }

    # Whatever can be refused is refused before the training's time is spent.
    check_destination(out)
    if method is Method.gugo and settings["encoder"] is None:
        check_idle_device(device)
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


def _model_class(method: Method) -> Any:
    if method is Method.mm_tag:
        from ..mm_tag import MMTag

        return MMTag
    from ..labeler import Labeler

    return Labeler
