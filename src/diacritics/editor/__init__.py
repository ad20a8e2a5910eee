"""Running the embedded editor, the one network behind `punctuate` and `correct`, without torch."""
