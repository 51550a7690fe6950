"""Check a config against its data and its code, and list its cells. Nothing is fitted.

`planning.make_plan` returns a `plan.Plan`, whose `blocks` generate the cells. The other modules each read or check one
part of the config, such as its datasets, its classifiers (`entrants`) or its preprocessing (`steps`).
"""
