from seqcrf.cli import run

run()
