"""`gugo tune`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..corpus.records import ReadOptions, shown
from ..display.wording import plural
from ..files.storage import check_destination
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner, located
from . import options
from .terminal import note, percent, print_table, printable, progress, tell

if TYPE_CHECKING:
    from ..tagger.tuner import TuningReport


@click.command()
@options.job
@click.argument("dev")
@click.option(
    "--out",
    metavar="FOLDER",
    type=options.PATH,
    required=True,
    help="For the tuned model: new, empty or an old model.",
)
@options.tag_names
@options.reading
def tune(job: Job, dev: str, out: Path, tag_names: str | None, reading: ReadOptions) -> None:
    """Fit a frozen model to your labeled text.

    It learns a map of the model's scores, long-range clues, and each rule's weight that is "learn".
    MODEL is a saved model's folder, or a transformers tagger's folder or hub name.
    DEV is a labeled file that the model was not trained on.
    """
    check_destination(out)
    check_inputs([dev])
    job, reading = options.with_gold(job, reading, tag_names)
    runner = Runner(job)
    tagger: Any = runner.tagger("scores or clues to tune")
    records, corpus, gold = runner.labeled(dev, reading, tell)
    with progress(log=True) as report, located(records):
        tagger.tune(corpus.fragments, gold, corpus.documents, rules=job.rules, progress=report)
    tagger.save(out)
    _print(tagger.tuning_report_)
    runner.see(corpus.fragments)
    for message in runner.needs.unmatched(runner.matched):
        note(message)
    tell(f"saved to {out}")


def _print(report: "TuningReport") -> None:
    print(
        f"{report.metric} on {plural(report.sequences, 'sequence')}: {percent(report.before)} "
        f"before, {percent(report.after)} tuned, in cross-validation"
    )
    print(f"Long-range clues kept: {printable(', '.join(report.long_range)) or 'none'}")
    if report.unused_types:
        print(f"The model's types that the data lacks: {shown(report.unused_types)}")
    if report.rules:
        print("\nFor each rule, the number of sequences where it...\n")
        rows = [
            [
                rule.name,
                "hard"
                if math.isinf(rule.weight)
                else f"{rule.weight:.2f}" + " (learned)" * rule.learned,
                *(f"{n:,}" for n in (rule.fired, rule.broken_by_gold, rule.fixed, rule.broke)),
            ]
            for rule in report.rules
        ]
        print_table(["rule", "weight", "fired", "is broken by gold", "fixed", "broke"], rows)
