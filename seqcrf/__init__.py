"""seqcrf: a CPU-only entity tagger for clinical and biomedical text."""
