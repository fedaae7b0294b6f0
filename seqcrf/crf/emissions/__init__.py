"""From attributes and weights to each token's label scores, and back for the gradient."""
