"""Built-in datasets and file readers."""
