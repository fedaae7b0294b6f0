"""Self-contained HTML for reports, comparisons, explanations and inspections."""

from seqcrf.pages.results import page, save

__all__ = ["page", "save"]
