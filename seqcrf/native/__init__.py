"""What compiled code is built from: the decorator, vector operations, threads, hash tables."""
