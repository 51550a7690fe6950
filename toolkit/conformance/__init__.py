"""Check that a classifier keeps the promises that a comparison relies on."""
