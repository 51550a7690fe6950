"""Refuse a fit whose n x n matrices cannot be held."""

import psutil


def require_square_matrices(n_rows: int, copies: float, alternative: str) -> None:
    needed, available = 8 * copies * n_rows**2, psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"{n_rows:,} training rows need about {needed / 1e9:.3g} GB for {n_rows:,} x {n_rows:,} matrices, "
            f"and {available / 1e9:.3g} GB is available. Train on fewer rows, or use {alternative}."
        )
