"""Run folders: predictions, their grades and the settings that made them."""
