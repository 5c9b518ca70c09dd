"""MM-Tag on the chunking sample: what search adds to the policy, and what the value has learned.

python -m benchmarks.mm_tag.chunking DATA_FOLDER [--encoder none] [--network paper] [--dev]
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.paper.data import MINILM, Part, quality, standard_split
from gugo_engine.guided import Evaluator, Game, Leaves
from gugo_engine.labeler import Labeler
from gugo_engine.mm_tag import MMTag
from gugo_engine.mm_tag.network import NetworkEvaluator

SIMULATIONS = (32, 600, 2400)


def network_evaluator(tagger: MMTag, fragments: list[list[str]]) -> NetworkEvaluator:
    model = tagger._model
    return NetworkEvaluator(model.network, model.source.embed(fragments, model.unit))


def by_value(evaluator: Evaluator, lengths: list[int], count: int) -> Evaluator:
    """A policy that favours the label whose state has the greatest value."""

    def evaluate(leaves: Leaves) -> tuple[Any, Any]:
        slots = leaves.slots * (count + 1)
        _, value = evaluator(Leaves(**vars(leaves) | {"slots": slots}))
        position = np.minimum(leaves.position + 1, np.take(lengths, leaves.sequence))
        children = Leaves(
            sequence=leaves.sequence.repeat(count),
            position=position.repeat(count),
            label=np.tile(np.arange(count), len(leaves)),
            slot=leaves.slots + np.arange(len(leaves) * count),
            parent=leaves.slot.repeat(count),
            slots=slots,
        )
        return np.reshape(evaluator(children)[1], (-1, count)), value

    return evaluate


def measure(tagger: MMTag, part: Part) -> dict[str, float]:
    evaluator = network_evaluator(tagger, part.fragments)
    lengths, names = list(map(len, part.fragments)), np.array(tagger.classes_)
    guides = {
        "raw policy": (evaluator, 1),
        "value alone": (by_value(evaluator, lengths, len(names)), 1),
        **{f"K = {count}": (evaluator, count) for count in SIMULATIONS},
    }
    figures: dict[str, float] = {}
    games: dict[str, list[Game]] = {}
    for name, (guide, simulations) in guides.items():
        start = time.process_time()
        games[name] = tagger._fitted_search(simulations).play(guide, lengths)
        figures[f"{name}: search CPU seconds"] = time.process_time() - start
        found = [names[game.labels].tolist() for game in games[name]]
        figures[f"{name}: span F1"] = 100 * quality(part.labels, found)
    played = games[f"K = {tagger.simulations}"]
    reached = [np.mean(names[g.labels] == row) for g, row in zip(played, part.labels, strict=True)]
    figures["accuracy reached"] = float(np.mean(reached))
    figures["last value"] = float(np.mean([game.values[-1] for game in played]))
    for name, share in {"first label": 0.0, "half way": 0.5, "last label": 1.0}.items():
        values = [game.values[int(share * (len(game.values) - 1))] for game in played]
        figures[f"Pearson's r of value and accuracy, {name}"] = np.corrcoef(values, reached)[0, 1]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds chunking/train.txt and chunking/test.txt")
    parser.add_argument("--encoder", default=MINILM, help="a name, or none")
    parser.add_argument("--network", default="default", choices=["default", "paper"])
    parser.add_argument("--no-warm-start", action="store_true")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--dev", action="store_true", help="report on dev, to choose settings")
    parser.add_argument("--save", type=Path, help="a folder for the first seed's model")
    options = parser.parse_args()
    split = standard_split(options.data, "chunking")
    scored, runs = split.dev if options.dev else split.test, defaultdict(list)
    if options.encoder == "none":  # With an encoder, benchmarks.paper measures the labeler.
        labeler = Labeler(None).fit(*split.train, dev=split.dev)
        runs["Labeler(encoder=None): span F1"].append(100 * labeler.score(*scored))
    for seed in range(options.seeds):
        tagger = MMTag(
            None if options.encoder == "none" else options.encoder,
            seed=seed,
            network=options.network,
            warm_start=not options.no_warm_start,
        )
        wall, cpu = time.perf_counter(), time.process_time()
        tagger.fit(*split.train, dev=split.dev)
        runs["training: wall seconds"].append(time.perf_counter() - wall)
        runs["training: CPU seconds"].append(time.process_time() - cpu)
        if options.save and seed == 0:
            tagger.save(options.save)
        for name, figure in measure(tagger, scored).items():
            runs[name].append(figure)
    print("| Figure | Mean | Each seed |\n| --- | --- | --- |")
    for name, figures in runs.items():
        print(f"| {name} | {np.mean(figures):.3f} | {', '.join(f'{x:.3f}' for x in figures)} |")


if __name__ == "__main__":
    main()
