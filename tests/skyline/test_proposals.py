"""The Jacobian of a stretch, whose effect on the posterior is too small for a short run to show."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.jit import jit_cached
from popmc.skyline.history import HistoryPrior
from popmc.skyline.proposals import stretch_epochs

PRIOR = HistoryPrior(0.01, 4.0, 0.0)
HISTORY = np.column_stack([[0, 0.1, 0.25, 0.3, 0.6], [1.0, -1, 2, 0, 0.5]])


@jit_cached
def run_stretch(prior, history, first, last, log_factor):
    return stretch_epochs(prior, history, first, last, log_factor)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 4), st.integers(0, 4), st.floats(-1, 1))
def test_a_stretch_is_reversible_and_returns_its_log_jacobian(first, last, log_factor):
    first, last = sorted((first, last))

    def stretch_history(history, factor=log_factor):
        stretched = history.copy()
        return stretched, run_stretch(PRIOR, stretched, first, last, factor)

    stretched, log_jacobian = stretch_history(HISTORY)
    assert stretch_history(stretched, -log_factor)[0] == pytest.approx(HISTORY)
    steps = 1e-7 * np.eye(HISTORY.size)[1:].reshape(-1, *HISTORY.shape)  # The first start is fixed.
    derivatives = [
        (stretch_history(HISTORY + step)[0] - stretched).ravel()[1:] / 1e-7 for step in steps
    ]
    assert log_jacobian == pytest.approx(np.linalg.slogdet(derivatives)[1], abs=1e-4)
