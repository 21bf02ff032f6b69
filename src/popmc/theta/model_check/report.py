"""The text of the model check. A check that passes is never presented as support for the model."""

from popmc.theta.model_check.results import ConstantSizeTest, GoodnessOfFit, ModelCheck
from popmc.theta.model_check.subsample import MAX_SEQUENCES

SAMPLE_AGE_NOTE = "All samples are taken to be of one age."

_STATISTIC_LABELS = {
    "segregating_sites": "number of segregating sites",
    "haplotypes": "number of haplotypes",
    "frequency_spectrum": "frequency spectrum",
}


def format_test(check: ModelCheck) -> str:
    """Return the outcome of the test of constant size, or why there is none."""
    test = check.test
    if test is None:
        return f"Constant population size is assumed but was not tested: {check.skip_reason}."
    details = f"score test, {_format_p_value(test)}" + ", on part of the data" * check.is_subsample
    if not test.rejects:
        return (
            f"The test does not reject a constant population size ({details}), "
            "but it can miss a large change in size."
        )
    causes = "growth, selection or sequencing error"
    if not test.suggests_growth:
        causes = "decline, subdivision or balancing selection"
    return f"The data reject a constant population size ({details}), as {causes} would cause."


def format_comparison(check: ModelCheck) -> list[str]:
    """Return the comparison with simulations from the fitted model, if one was made."""
    if check.goodness_of_fit is None:
        return []
    statistics = check.goodness_of_fit.statistics
    model = "growth" if check.growth_fit else "constant-size"
    lines = [f"The data, and 95% of simulations from the {model} fit:"]
    for name in ("segregating_sites", "haplotypes"):
        value = statistics[name]
        lines.append(
            f"  {name.replace('_', ' ')}: {value.observed:,.0f} "
            f"(simulated {value.lower:,.0f} to {value.upper:,.0f}; p = {value.p_value:.2g})"
        )
    spectrum = statistics["frequency_spectrum"]
    lines.append(
        f"  frequency spectrum: χ² distance {spectrum.observed:.1f} "
        f"(simulated up to {spectrum.upper:.1f}; p = {spectrum.p_value:.2g})"
    )
    return lines


def list_check_warnings(check: ModelCheck) -> list[str]:
    """Return a warning if the growth fit did not converge, and one for a rejected fit."""
    warnings = []
    if check.growth_fit and not check.has_precise_growth_estimate:
        outcome = "is approximate" if check.has_growth_estimate else "has no estimate"
        warnings.append(
            f"The growth fit could not reach its precision in the time allowed, so it {outcome}. "
            "--growth auto runs it for longer."
        )
    if check.is_growth_subsample:
        warnings.append(
            f"To save time, the growth fit uses at most {MAX_SEQUENCES:,} sequences, so its "
            "intervals are wider than they need be. --growth auto uses all."
        )
    if check.goodness_of_fit is None or not check.goodness_of_fit.rejected_statistics:
        return warnings
    verdict = "The constant-size model does not fit the data: its simulations"
    if check.growth_fit:
        verdict = "Neither model fits the data: constant size is rejected, and growth's simulations"
    return [
        *warnings,
        f"{verdict} do not reproduce the {_format_rejected(check.goodness_of_fit)}. Samples of "
        "different ages, population structure, selection, recombination or data errors can cause "
        "this, and would bias the estimates.",
    ]


def _format_p_value(test: ConstantSizeTest) -> str:
    is_smallest = test.p_value <= 2 / (test.replicate_count + 1)
    return f"p {'≤' if is_smallest else '='} {test.p_value:.2g}"


def _format_rejected(goodness_of_fit: GoodnessOfFit) -> str:
    return " or the ".join(_STATISTIC_LABELS[name] for name in goodness_of_fit.rejected_statistics)
