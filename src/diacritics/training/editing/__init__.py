"""Training punctuation and correction."""
