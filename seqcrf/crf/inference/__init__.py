"""Forward-backward, Viterbi and n-best. They see only emission and transition scores."""
