import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.montecarlo.stopping import MIN_DRAW_FACTOR, ConvergenceStatus, run_until_converged


def simulate_run(required, budget):
    """Return the draw count at each check, for a run that starts with one draw."""
    counts = [1.0]
    run_until_converged(
        lambda: ConvergenceStatus(
            counts[-1] >= required, 1.05 * required / counts[-1], budget / counts[-1]
        ),
        lambda factor: counts.append(counts[-1] * factor),
        max_draw_factor=3,
    )
    return counts


@settings(derandomize=True, deadline=None)
@given(st.floats(1, 1e9), st.floats(1, 1e9))
def test_a_run_stays_within_its_budget_and_converges_if_the_budget_allows(required, budget):
    total = simulate_run(required, budget)[-1]
    assert total <= min(budget, MIN_DRAW_FACTOR * required) * (1 + 1e-9)
    assert total >= required or MIN_DRAW_FACTOR * required > budget


def test_a_run_that_needs_many_budgets_stops_after_a_fraction_of_one():
    assert simulate_run(1e6, 1000) == pytest.approx([1, 3, 9, 27, 81, 243])
