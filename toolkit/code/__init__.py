"""Find, fingerprint and load the code that a config names."""
