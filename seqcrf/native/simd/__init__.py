"""Vector operations for kernels. All code that emits LLVM stands here."""
