"""From a file or a registered name to a `Dataset`."""
