from seqcrf.cli import main

main()
