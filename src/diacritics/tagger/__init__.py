"""Running an embedded network, without torch."""
