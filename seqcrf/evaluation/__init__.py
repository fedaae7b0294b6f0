"""Scores, folds, significance and reports."""

from seqcrf.text.scores import Counts, Scores, evaluate

__all__ = ["Counts", "Scores", "evaluate"]
