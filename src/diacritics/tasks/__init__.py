"""What each task labels, and how its labels are written back."""
