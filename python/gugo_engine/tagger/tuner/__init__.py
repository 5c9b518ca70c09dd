"""Fits a map of scores, long-range clues and rules' weights to text that a model has not seen."""

from .fitting import fit_tuning
from .report import RuleReport, TuningReport

__all__ = ["RuleReport", "TuningReport", "fit_tuning"]
