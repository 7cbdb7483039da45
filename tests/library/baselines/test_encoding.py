import numpy as np

from priora.baselines.encoding import NumericEncoding
from priora.codebook import Category, Measurement


def test_unknowns_are_filled_from_the_training_rows_and_marked_if_any_was_seen():
    findings = [Measurement("age"), Category("sex", ("f", "m", "x"))]
    training = np.array([[0, 0], [2, 0], [4, 0], [np.nan, 1]])
    encoding = NumericEncoding.fit(findings, [0, 1], training)
    features = encoding.features(np.array([[np.nan, np.nan], [4, 1], [2, 2]]))
    expected = [[1, 0, 0.75, 0.25], [0, 2 / np.sqrt(2), 0, 1], [0, 0, 0, 0]]
    np.testing.assert_allclose(features, expected)
