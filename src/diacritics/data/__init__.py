"""Reading files and named benchmarks, and preparing corpora."""
