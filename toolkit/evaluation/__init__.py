"""Evaluate one cell. The source of this package is part of every cell's key."""
