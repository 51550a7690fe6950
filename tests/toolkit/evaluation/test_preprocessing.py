import numpy as np
import pytest
from scipy import sparse

from toolkit.evaluation.encoding import Coded, Encoder

GAP = np.nan


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csr_array])
def test_gaps_and_categories_are_settled_by_the_training_rows(form):
    train = np.array([[0, 0], [2, 1], [GAP, GAP], [9, 0]])
    test = np.array([[GAP, 7], [100, GAP]])
    encoder = Encoder(categorical=(1,)).fit(Coded(form(train), []))
    encoded = [encoder.transform(Coded(form(rows), [])) for rows in (train, test)]
    assert all(sparse.issparse(rows) == (form is not np.array) for rows in encoded)
    assert [sparse.csr_array(rows).toarray().tolist() for rows in encoded] == [
        [[0, 1, 0, 0], [2, 0, 1, 0], [2, 0, 0, 1], [9, 1, 0, 0]],
        [[2, 0, 0, 0], [100, 0, 0, 1]],
    ]


def test_training_text_is_encoded_as_any_later_text_would_be():
    rows, encoder = Coded(np.zeros((3, 2)), [["zz aa bb", "bb cc aa", "dd zz"]]), Encoder(text=(0,))
    train = encoder.fit_transform(rows)
    assert train.has_canonical_format
    assert train.toarray() == pytest.approx(encoder.transform(rows).toarray())
