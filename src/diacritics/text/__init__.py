"""Letters, marks, words and the marking convention."""
