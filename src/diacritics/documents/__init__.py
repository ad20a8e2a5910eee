"""Finding the prose in a document, and putting it back with nothing else changed."""
