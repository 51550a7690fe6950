import numpy as np
import pytest

from toolkit_classifiers.semi_supervised import graph


@pytest.mark.parametrize("k", [1, 4, 200])
def test_graph_built_in_blocks_is_the_literal_one(k, literal_laplacian, monkeypatch):
    monkeypatch.setattr(graph, "BLOCK_ENTRIES", 1)
    rng = np.random.default_rng(k)
    rows, group = rng.normal(size=(70, 3)), rng.integers(20, size=70)
    np.testing.assert_allclose(graph.laplacian(rows, k).toarray(), literal_laplacian(rows, k), atol=1e-10)
    within = graph.laplacian(rows, k, lambda block: group[block, None] != group, weighted=False)
    np.testing.assert_array_equal(
        within.toarray(), literal_laplacian(rows, k, group[:, None] == group, False)
    )


@pytest.mark.parametrize("seed", range(5))
def test_ties_go_to_the_first_row_whatever_scaling_does_to_them(seed, literal_laplacian):
    integers = np.random.default_rng(seed).integers(3, size=(60, 4)).astype(float)
    ours = graph.laplacian((integers - integers.mean(axis=0)) / 1.7, 5, weighted=False)
    np.testing.assert_array_equal(ours.toarray(), literal_laplacian(integers, 5, weighted=False))


def test_edges_between_equal_rows_scatter_nothing():
    rows = np.repeat(np.random.default_rng(0).normal(size=(4, 3)), 7, axis=0)
    assert not graph.scatter(rows, graph.laplacian(rows, 5)).any()
