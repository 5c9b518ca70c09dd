"""The one route from held-out scores to stages, which `fit` and `tune` share.

First a temperature makes the scores true log-probabilities. Then each learner in turn is
cross-validated on top of the stages before it, and its stage is kept as far as that shows a gain.
"""

from collections.abc import Callable, Sequence

from .evidence import FOLDS, Evidence, Fitter
from .stage import Stage
from .temperature import fit_temperature

Learner = Callable[[Evidence], Fitter | None]  # None where there is nothing to learn from.

CLEAR = 2.0  # Standard errors. A useless stage gains so much about once in 40 times.
# In F1. A stage beyond the chain doubles the time to label, and makes probabilities far dearer.
_LEAST_GAIN, _LEAST_GAIN_BEYOND = 0.001, 0.005
_LEAST_PROVED = 0.9


def learn_stages(
    evidence: Evidence,
    learners: Sequence[Learner],
    progress: Callable[[int, int], None] = lambda done, total: None,
    least_errors: float = 1.0,
    calibrate: bool = True,
) -> tuple[tuple[Stage, ...], Evidence]:
    """The stages that stay, in order, and each fold under those that were fitted without it.

    A stage that gains up to `least_errors` standard errors is dropped, and one that gains `CLEAR`
    is kept whole. In between, its weights shrink towards zero, so thin evidence gives weak clues.
    `calibrate` says that the boards are chains, whose probabilities may be judged and mended.
    """
    stages: list[Stage] = []
    if len(evidence.passages) < 2 * FOLDS:
        return (), evidence
    if calibrate and (temperature := fit_temperature(evidence)):
        stages.append(temperature)
        evidence = evidence.under([temperature] * FOLDS)
    for done, learner in enumerate(learners):
        progress(done, len(learners))
        if (fit := learner(evidence)) is None:
            continue
        by_fold = [fit(fold) for fold in range(FOLDS)]
        tried = evidence.under(by_fold)
        gain, error = tried.gain_over(evidence)
        # Two stages beyond the chain multiply each other's cost, so the second must clearly help.
        beyond = not by_fold[0].fits_chain
        is_second = beyond and not all(each.fits_chain for each in stages)
        least = error * (CLEAR if is_second else least_errors)
        worthwhile = _LEAST_GAIN_BEYOND if beyond else _LEAST_GAIN
        # On a few hundred sequences, likelihood can show a gain that the noise of F1 hides.
        if (
            calibrate
            and by_fold[0].fits_likelihood
            and gain > -error / 2
            and _likelier(tried, evidence)
        ):
            stage = fit(None)
        elif gain <= max(worthwhile, least) or tried.outcome.proved < _LEAST_PROVED:
            continue
        elif gain < CLEAR * error:
            share = (gain - least) / (CLEAR * error - least)
            stage, *by_fold = (each.shrunk(share) for each in (fit(None), *by_fold))
            tried = evidence.under(by_fold)
        else:
            stage = fit(None)
        stages.append(stage)
        evidence = tried
    return tuple(stages), evidence


def _likelier(tried: Evidence, before: Evidence) -> bool:
    gain, error = tried.likelihood_gain_over(before)
    return gain > CLEAR * error
