"""What outlasts a run: the cells in SQLite, their keys, and the output folder."""
