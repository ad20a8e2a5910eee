"""The scoring protocols, significance tests and error analysis."""
