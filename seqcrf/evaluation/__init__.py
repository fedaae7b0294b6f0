"""Scores, folds, significance and reports."""

from seqcrf.evaluation.scores import Counts, Scores, evaluate

__all__ = ["Counts", "Scores", "evaluate"]
