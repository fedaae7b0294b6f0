"""Each algorithm whole, slow and plain, to be read beside its paper.

These files import only NumPy, the standard library and each other, so they share no code and no
constant with the fast code that `seqcrf.audit` compares them with. They check no input.
docs/reference.md goes from text to spans with them alone.
"""
