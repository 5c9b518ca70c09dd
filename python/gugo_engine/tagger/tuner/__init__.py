"""Fits a `Tuning`, and the weights of rules, to labeled text that a model was not trained on."""

from .fitting import fit_tuning
from .report import RuleReport, TuningReport

__all__ = ["RuleReport", "TuningReport", "fit_tuning"]
