"""J48 against the worked examples of Quinlan's book."""

import numpy as np
import pytest

from priora.baselines.j48 import J48
from priora.baselines.predictors.c45.pruning import pessimistic_errors
from tests.library.baselines.samples import GOLF, PLAY


def test_j48_grows_the_golf_tree_of_quinlans_book():
    tree = J48(states=[3, 0, 0, 2]).fit(GOLF, PLAY)
    assert tree.feature_.tolist() == [0, 2, -1, 3, -1, -1, -1, -1]
    assert tree.threshold_[1] == 75  # an overcast day's humidity, the last below the midpoint
    assert tree.rows_.tolist() == [14, 5, 4, 5, 2, 3, 3, 2]


def test_j48_divides_unknowns_among_branches_as_in_quinlans_book():
    golf = GOLF.copy()
    golf[5, 0] = np.nan
    tree = J48(states=[3, 0, 0, 2]).fit(golf, PLAY)
    assert tree.rows_[1:4] == pytest.approx(np.array([5, 3, 5]) * 14 / 13)
    sunny_with_unknown_humidity = [[0, 70, np.nan, 0]]
    assert tree.predict_proba(sunny_with_unknown_humidity)[0] == pytest.approx(
        [0.56, 0.44], abs=0.005
    )


def test_j48_prunes_the_voting_subtree_of_quinlans_book():
    limits = [pessimistic_errors(size, 0.0, 0.25, 0.6745) / size for size in (6.0, 9.0, 1.0)]
    assert limits == pytest.approx([0.206, 0.143, 0.750], abs=1e-3)
    votes, party = np.repeat([[0.0], [1], [2]], [6, 9, 1], axis=0), np.repeat([0, 1], [15, 1])
    assert len(J48(states=[3]).fit(votes, party).feature_) == 1
    assert len(J48(confidence=0.9, states=[3]).fit(votes, party).feature_) == 4


def test_j48_does_not_cut_where_the_mdl_correction_exceeds_the_gain():
    labels = np.array(
        [0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 0]
    )  # halving gains 2.3 bits; 9 cuts cost 3.2
    assert len(J48().fit(np.c_[:12.0], labels).feature_) == 1
    assert len(J48().fit(np.c_[:12.0] // 6, labels).feature_) == 3
