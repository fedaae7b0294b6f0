"""The online trainers, which change the weights after each sequence. Names, defaults and margins
are CRFsuite's. The order of sequences follows a seed, and one thread runs.

`mistakes` has ap, pa and arow, and `sgd` l2sgd; `learner` is what they share.
"""
