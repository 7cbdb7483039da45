import pytest

from priora.text.phrases import percent


@pytest.mark.parametrize(
    ("probability", "worded"),
    [(0.234, "23.4%"), (0.9996, "over 99.9%"), (1 - 1e-17, "over 99.9%"), (4e-4, "under 0.1%")],
)
def test_a_probability_is_never_worded_as_a_certainty(probability, worded):
    assert percent(probability) == worded
