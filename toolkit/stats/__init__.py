"""Significance tests: arrays in, small result objects out.

`splits` compares classifiers on one dataset, and `ranks.rank_classifiers` compares them across datasets. `family` holds
a set of pairwise comparisons, and Holm's correction.
"""
