"""Pretrained models at run time. Only `loading` and `generation` need the `train` extra."""
