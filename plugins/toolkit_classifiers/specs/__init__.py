"""Names and default grids. These modules import no numeric library, so `toolkit list` stays quick."""
