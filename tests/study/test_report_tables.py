"""How the report prints a measure."""

import math

import pytest

from popmc.study.reporting.report_tables import format_estimate


@pytest.mark.parametrize(
    ("estimate", "mcse", "expected"),
    [
        (1234.5, 25.4, "1,230 ± 25"),
        (2e-7, 3e-9, "2e-07 ± 3e-09"),
        (0.5, math.nan, "0.5 ± ∞"),
        (1.0, 2e-15, "1"),
        (-4e-15, 2e-15, "0"),
    ],
)
def test_a_measure_shows_its_error_unless_that_is_rounding_noise(estimate, mcse, expected):
    assert format_estimate(estimate, mcse) == expected
