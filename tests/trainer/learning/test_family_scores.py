import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BIC, K2, BDeu

from priora_trainer.learning.discrete_data import DiscreteData
from priora_trainer.learning.family_scores import FamilyScorer

PEERS = {"bic": BIC, "k2": K2, "bdeu": lambda frame: BDeu(frame, equivalent_sample_size=1)}


def sample_and_frame(sizes, missing):
    random = np.random.default_rng(0)
    shared = random.integers(2, size=6001)
    odd = random.random(6001) < 0.9
    columns = {
        name: np.where(
            random.random(6001) < missing,
            -1,
            (shared + random.integers(size, size=6001) * odd) % size,
        )
        for name, size in sizes.items()
    }
    return DiscreteData.of_columns(sizes, columns, 6001), pd.DataFrame(columns).replace(-1, np.nan)


@pytest.mark.parametrize("score", PEERS)
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("sizes", [(3, 3, 4, 3), (9, 4, 3, 5)], ids=["bit sets", "row by row"])
def test_a_gain_is_pgmpys_on_the_rows_that_know_the_family_scaled_to_all(score, missing, sizes):
    sample, frame = sample_and_frame(dict(zip("abcd", sizes, strict=True)), missing)
    gains = FamilyScorer(sample, score).gains(0, [1, 2], np.array([3]))
    peer = PEERS[score](frame.dropna().astype(str))
    expected = peer.local_score("a", ("b", "c", "d")) - peer.local_score("a", ("b", "c"))
    scale, (child, first, second, added) = len(frame) / len(frame.dropna()), sizes
    charge = (child - 1) * first * second * (added - 1) * np.log(scale) / 2
    assert gains == pytest.approx([(expected - charge) * scale])
