"""Vector operations for kernels. They emit LLVM."""
