"""The Modal apps behind the launchers. Needs the `modal` extra."""
