"""`gugo tune`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..corpus.records import ReadOptions, shown
from ..display.wording import plural
from ..files.storage import check_destination
from ..jobs.inputs import check_inputs
from ..jobs.runner import Job, Runner, located
from . import options as shared
from .declaring import PATH, Argument, Option, command
from .terminal import note, percent, print_table, printable, progress, tell

if TYPE_CHECKING:
    from ..tagger.tuner import TuningReport


@command(
    shared.JOB,
    Argument("dev", "DEV", "A labeled file that the model was not trained on."),
    Option(
        "--out",
        "FOLDER",
        "For the tuned model: new, empty or an old model.",
        type=PATH,
        required=True,
    ),
    shared.TAG_NAMES,
    shared.READING,
)
def tune(job: Job, dev: str, out: Path, tag_names: str | None, reading: ReadOptions) -> None:
    """Fit a frozen model to your labeled text. It learns a map of the model's scores, long-range
    clues, and each rule's weight that is "learn"."""
    check_destination(out)
    check_inputs([dev])
    job, reading = shared.with_gold(job, reading, tag_names)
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
        f"before, {percent(report.after)} tuned, both on the tuning data"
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
