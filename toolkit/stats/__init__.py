"""Significance tests: arrays in, small result objects out."""
