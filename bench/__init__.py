"""Side-by-side timings and accuracy figures. Run a module with `python -m bench.NAME`."""
