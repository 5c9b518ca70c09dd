"""How sure a model is of a labeled file, and where it is right."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..corpus.records import Record
from ..tagger import Tagged
from ..tagger.outcomes import Outcomes, Truth, outcomes, truths_of
from ..tagger.threshold import independent_units, pick
from .inputs import PART_SIZE, groups_of, in_parts
from .runner import Runner, located


def outcomes_of(runner: Runner, records: Sequence[Record]) -> dict[str, Outcomes]:
    """Running text is cut as `gugo label` cuts it, and its spans are judged by their characters."""
    tagger, results = runner.tagger("probabilities"), list[Tagged]()
    for part in in_parts(records, PART_SIZE, runner.needs.whole_documents):
        with located(part):
            results += tagger.tag(
                runner.inputs(part),
                groups_of(part),
                rules=runner.job.rules,
                search=runner.search,
                confidence=True,
            )
    truths = truths_of([record.labels or [] for record in records], tagger.classes_)
    return outcomes(results, map(_truth, records, truths), independent_units(groups_of(records)))


def thresholds_of(
    levels: Mapping[str, Outcomes], precision: float, confidence: float
) -> dict[str, dict[str, Any]]:
    """Each level's threshold, with what it was picked on. None stands for JSON's lack of `inf`."""
    thresholds = {}
    for level, found in levels.items():
        threshold = pick(found, precision, confidence, level)
        accepted = found.right[found.probabilities >= threshold.value]
        thresholds[level] = {
            "value": threshold.value if threshold.value < math.inf else None,
            "coverage": threshold.coverage,
            "right": float(accepted.mean()) if len(accepted) else None,
            "count": len(found.right),
            "calibration_error": found.calibration_error(),
        }
    return thresholds


def _truth(record: Record, truth: Truth) -> Truth:
    if record.spans is not None:
        truth = Truth(set(record.spans), truth.unknown, nested=True)
    return truth if record.text is None else truth.in_characters(record.offsets)
