"""File formats. Each module imports its own libraries, so reading one format loads no other's."""
