from functools import partial

import numpy as np
import pytest

from priora.numerics.newton import minimise

# The loss is sqrt(1 + x^2). A full Newton step takes x to -x^3, so it diverges from beyond 1.
solve = partial(
    minimise,
    lambda x: np.hypot(1, x),
    lambda x, root: (x / root, np.diag(root**-3)),
    np.array([5.0]),
    tolerance=1e-12,
)


@pytest.mark.parametrize(
    "damping", [{"loss": lambda _, root: root[0]}, {"norm": lambda step: 2 * abs(step[0])}]
)
def test_damped_steps_converge_where_full_steps_diverge(damping):
    found = solve(max_steps=50, **damping)
    assert found.converged
    assert found.point == pytest.approx([0])
    assert found.fitted == pytest.approx([1])
    assert found.inverse_hessian[0] == pytest.approx([1])


def test_running_out_of_steps_is_reported():
    found = solve(max_steps=1)
    assert found.point == pytest.approx([-125])
    assert not found.converged
