"""Refuse a fit whose matrices cannot be held, before any of them is made."""


def require_memory(n_values: float, what: str, remedy: str) -> None:
    """Raise `MemoryError` unless `n_values` floats fit in the free memory. `what` and `remedy` word the error."""
    import psutil

    needed, available = 8 * n_values, psutil.virtual_memory().available
    if needed > available:
        raise MemoryError(
            f"{what} needs about {needed / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is free. {remedy}"
        )


def require_square_matrices(n_rows: int, copies: float, alternative: str) -> None:
    """Raise `MemoryError` unless that many `copies` of an n x n matrix fit, and suggest the `alternative`."""
    what = f"Working with {n_rows:,} x {n_rows:,} matrices"
    require_memory(copies * n_rows**2, what, f"Train on fewer rows, or use {alternative}.")
