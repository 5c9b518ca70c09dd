"""`gugo train`."""

import enum
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpus.reading import as_corpus, read_records
from ..corpus.records import ReadOptions
from ..display.wording import plural
from ..errors import InputError
from ..files.storage import check_destination
from ..jobs.models import check_idle_device
from ..rules import as_rules
from . import options as shared
from .terminal import progress, say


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


class SchemeName(enum.StrEnum):
    auto = "auto"
    iob1 = "iob1"
    iob2 = "iob2"
    bio = "bio"
    bioes = "bioes"
    bilou = "bilou"
    none = "none"


@shared.grouped(reading=shared.read_options)
def train(
    train: Annotated[str, typer.Argument(metavar="TRAIN", help="A labeled file.")],
    out: Annotated[
        Path, typer.Option(metavar="MODEL", help="The model's folder: new, empty or an old model.")
    ],
    dev: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="A labeled file for early stopping. [default: part of TRAIN]"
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
    scheme: Annotated[
        SchemeName, typer.Option(help="The span scheme to enforce.")
    ] = SchemeName.auto,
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
        },
        Method.mm_tag: {
            "rounds": rounds,
            "simulations": simulations,
            "warm_start": False if no_warm_start else None,
        },
    }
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
        "scheme": None if scheme is SchemeName.none else scheme.value,
        "network": network.value,
    }

    # Whatever can be refused is refused before the training's time is spent.
    check_destination(out)
    if method is Method.gugo and settings["encoder"] is None:
        check_idle_device(device)
    shared.check_inputs([train] if dev is None else [train, dev])
    corpus = as_corpus(read_records(train, reading))
    labels = shared.labels_of(train, corpus)
    held_out = None
    if dev is not None:
        dev_corpus = as_corpus(read_records(dev, reading))
        held_out = dev_corpus.fragments, shared.labels_of(dev, dev_corpus)
    counts = len(corpus), sum(map(len, labels)), len(set().union(*labels))
    say("gugo: read " + ", ".join(map(plural, counts, ("sequence", "fragment", "label"))))
    started = time.perf_counter()
    with progress(log=True) as report:
        model = _model_class(method)(progress=report, **settings)
        model.fit(corpus.fragments, labels, groups=corpus.documents, dev=held_out)
    model.save(out)
    say(f"gugo: trained in {time.perf_counter() - started:.1f} s, and saved to {out}")


def _model_class(method: Method) -> Any:
    if method is Method.mm_tag:
        from ..mm_tag import MMTag

        return MMTag
    from ..labeler import Labeler

    return Labeler
