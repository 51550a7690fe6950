"""Check that a classifier behaves as a fair comparison needs it to."""
