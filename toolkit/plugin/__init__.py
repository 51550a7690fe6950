"""What a plugin is, and how the installed ones are found.

A plugin implements the hooks in `hookspecs`, which return the records in `specs`. `registry.Registry` collects them
from every installed package.
"""
