"""`gugo bench`."""

import json
from pathlib import Path
from typing import Any

import click

from ..corpus.records import ReadOptions
from ..display.wording import plural
from ..errors import InputError
from ..files.atomic import replace_file
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner
from . import options
from .output import destination
from .terminal import note, percent, print_table, progress, tell


@click.command()
@options.job
@click.argument("test")
@click.option(
    "--seconds", metavar="N", type=float, default=60, help="The time for all the searches together."
)
@options.seed
@click.option(
    "--plot",
    metavar="FILE",
    type=options.PATH,
    help="Also draw quality against time: .png, .svg or .pdf.",
)
@options.as_json
@options.tag_names
@options.reading
def bench(
    job: Job,
    test: str,
    seconds: float,
    seed: int | None,
    plot: Path | None,
    as_json: bool,
    tag_names: str | None,
    reading: ReadOptions,
) -> None:
    """Compare the searches on a labeled file.

    Each is timed to the quality of vanilla search.
    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    """
    from ..jobs.bench import compare_searches

    check_inputs([test])
    if plot is not None:
        from ..display.plot import FORMATS, searches_plot

        if (format := plot.suffix[1:].lower()) not in FORMATS:
            raise InputError(f"--plot {plot} must end in one of .{', .'.join(FORMATS)}")
        destination("--plot", plot, [test], job)
    job, reading = options.with_gold(job, reading, tag_names)
    runner = Runner(job)
    tagger = runner.tagger("clues for the searches to share")
    _, corpus, gold = runner.labeled(test, reading, tell)
    with progress() as report:
        report("comparing searches", 0, 0)
        found = compare_searches(
            tagger,
            corpus.fragments,
            gold,
            corpus.documents,
            rules=job.rules,
            seconds=seconds,
            seed=seed or 0,
        )
    if as_json:
        print(json.dumps(found))
    else:
        _print(found)
    if not found["searches"]["vanilla"]["runs"]:
        note("vanilla search finished no run in time, so it sets no mark; raise --seconds")
    if plot is not None:
        with replace_file(plot) as draft:
            draft.write_bytes(searches_plot(found, format))


def _print(found: dict[str, Any]) -> None:
    searches = found["searches"].items()
    size = f"{plural(found['boards'], 'board')} of {plural(found['fragments'], 'fragment')}"
    print(f"Seconds to equal vanilla's best on {size} in all:\n")
    keys = [
        f"{how}_equal_{what}" for what in ("score", "f1") for how in ("seconds_to", "speedup_at")
    ]
    rows = [[name, *(_figure(search[key]) for key in keys)] for name, search in searches]
    print_table(["search", "in score", "times faster", "in F1", "times faster"], rows)
    print("\nEach search's best run:\n")
    rows = [[name, *_best(search["runs"])] for name, search in searches if search["runs"]]
    print_table(["search", "simulations", "seconds", "evaluations", "score", "F1, %"], rows)


def _best(runs: list[dict[str, Any]]) -> list[str]:
    best = max(runs, key=lambda run: (run["score"] is not None, run["score"] or 0))
    return [
        str(best["simulations"] or "-"),
        _figure(best["seconds"]),
        f"{best['evaluations']:,}",
        "breaks a ban" if best["score"] is None else f"{best['score']:.3f}",
        percent(best["f1"]),
    ]


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
