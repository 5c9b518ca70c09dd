"""`gugo audit`."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from ..corpus.jsonl import json_line
from ..corpus.reading import as_corpus, read_records
from ..corpus.records import ReadOptions
from ..files.decoding import source_name
from ..jobs.inputs import check_inputs, labels_of
from ..jobs.models import ModelSpec
from ..jobs.runner import Job
from ..rules import as_rules
from . import options
from .output import destination, output
from .terminal import note, progress, tell


@click.command()
@click.argument("train")
@click.option(
    "--html", metavar="FILE", type=options.PATH, help="Also write a page with each in its context."
)
@click.option(
    "--limit", metavar="N", type=options.COUNT, default=100, help="How many; 0 lists all."
)
@options.as_json
@click.option("--encoder", metavar="NAME|none", help="As for gugo train, with the same default.")
@options.rules
@click.option("--seed", metavar="N", type=options.SEED, default=0, help="The random seed.")
@options.device
@click.option("--label-names", metavar="A,B,...", help="Names for the integer tags 0, 1 and so on.")
@options.reading
def audit(
    train: str,
    html: Path | None,
    limit: int,
    as_json: bool,
    encoder: str | None,
    rules: Path | None,
    seed: int,
    device: str | None,
    label_names: str | None,
    reading: ReadOptions,
) -> None:
    """List likely mistakes in the labeled file TRAIN.

    Five models are trained, and each judges the fifth of the file that it did not see.
    """
    from ..display.audit import audit_lines, audit_page
    from ..jobs.audit import Audited
    from ..labeler import Labeler

    check_inputs([train])
    job = Job(ModelSpec(encoder or "none"), as_rules(rules), rules)
    out = destination("--html", html, [train], job)
    records = list(read_records(train, replace(reading, label_names=options.listed(label_names))))
    corpus = as_corpus(records)
    labels = labels_of(train, corpus, tell)
    # The page is opened first, so that a slip in its name does not wait for the training.
    with output(out) if html else nullcontext() as write_page:
        with progress(log=True) as report:
            labeler = Labeler(seed=seed, rules=job.rules, device=device, progress=report)
            if encoder is not None:
                labeler.encoder = None if encoder.lower() == "none" else encoder
            mistakes = labeler.audit(corpus.fragments, labels, corpus.documents)
        shown, audited = mistakes[: limit or None], Audited(records, mistakes)
        findings = list(map(audited.finding, shown))
        if write_page:
            title = f"Likely mistakes in {Path(source_name(train)).name}"
            write_page(audit_page(findings, title))
    if not html or out:  # Otherwise the page has taken standard output.
        lines = (f"{line}\n" for finding in findings for line in audit_lines(finding))
        with output(None) as write:
            write(json_line(list(map(audited.row, shown))) if as_json else "".join(lines))
    if not mistakes:
        note("no label is in doubt")
    elif len(shown) < len(mistakes):
        note(f"these are the likeliest {limit:,} of {len(mistakes):,}; --limit 0 lists all")
