"""Slow, obvious statements of each algorithm, against which the compiled ones are checked."""
