import numpy as np
from scipy.special import softmax

from priora.baselines.platt_scaling import PlattScaling


def test_calibration_corrects_logits_that_are_five_times_too_large():
    random = np.random.default_rng(0)
    odds = random.normal(-1, 1.5, size=5000)
    truth = softmax(np.outer(odds, [-0.5, 0.5]), axis=1)
    labels = (random.random(5000) < truth[:, 1]).astype(np.intp)
    logits = np.outer(5 * (odds + 1), [-0.5, 0.5])
    shifted = softmax(PlattScaling.fit(logits, labels, shift=True).logits(logits), axis=1)
    assert np.abs(shifted - truth).mean() < 0.015
    tempered = PlattScaling.fit(logits, labels, shift=False).logits(logits)
    assert (tempered.argmax(axis=1) == logits.argmax(axis=1)).all()
