"""Damped Newton's method, for a smooth convex loss such as a negative log likelihood."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from priora.numerics.arrays import Floats

_MAX_HALVINGS = 30  # by then a step is a billionth of its length


class Minimum[Fitted](NamedTuple):
    """`inverse_hessian` is that of the last step, so it was taken just before `point`."""

    point: Floats
    fitted: Fitted
    inverse_hessian: Floats
    converged: bool


def minimise[Fitted](
    predict: Callable[[Floats], Fitted],
    differentiate: Callable[[Floats, Fitted], tuple[Floats, Floats]],
    start: Floats,
    *,
    tolerance: float,
    max_steps: int,
    invert: Callable[[Floats], Floats] = np.linalg.pinv,
    loss: Callable[[Floats, Fitted], float] | None = None,
    norm: Callable[[Floats], float] | None = None,
) -> Minimum[Fitted]:
    """Stops after the first step whose squared Newton decrement, g' H^-1 g, is under `tolerance`.

    `predict` gives a point's fitted values, and `differentiate` its gradient g and Hessian H.
    A step is halved until `loss` does not rise, or clipped to 1 in `norm`. Clip an unpenalised
    fit, which can lower its loss and still overshoot to where H is 0.
    """
    point, fitted = start, predict(start)
    for _ in range(max_steps):
        gradient, hessian = differentiate(point, fitted)
        inverse = invert(hessian)
        step = inverse @ gradient
        converged = bool(step @ gradient < tolerance)
        if norm:
            step /= max(norm(step), 1)
        for _ in range(_MAX_HALVINGS):
            trial = point - step, predict(point - step)
            if not loss or loss(*trial) <= loss(point, fitted):
                point, fitted = trial
                break
            step /= 2
        if converged:
            break
    return Minimum(point, fitted, inverse, converged)
