"""The base classes of the parts of a study that plugins supply: protocols, conditions and searches.

Plugins import `Protocol`, `Condition`, `Search` and `Split` from `toolkit` itself. The built-in ones are in
`toolkit_designs`.
"""
