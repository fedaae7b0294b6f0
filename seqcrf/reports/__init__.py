"""Explanations of a model's choices, and descriptions of models, corpora and vectors."""
