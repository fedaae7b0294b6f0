"""Before and between rounds of labelling: a fair split, and what to label next."""
