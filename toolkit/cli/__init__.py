"""The commands: parse, call the library, print. Each imports what it needs when it runs.

`main.main` is the entry point, and lists the commands. Each of the other modules holds one or two of them.
"""
