"""The text that `popmc skyline` prints."""

from typing import Any

from popmc.theta.units import format_interval

ASSUMPTIONS = (
    "Samples are taken to be of one age, from one population without selection: structure and "
    "selection can look like a change in size."
)


def format_report(summary: dict[str, Any]) -> list[str]:
    """Return the lines for the contents of summary.json."""
    lines = [
        f"Reversible jump: {summary['draws']:,} draws, seed {summary['seed']}; at the worst time, "
        f"{summary['ess']:,.0f} effective draws and R-hat {summary['rhat']:.3f}."
    ]
    if (present := summary["present"]) is None:
        return [*lines, "The chains did not converge, so there is no estimate."]
    probabilities = enumerate(summary["change_count_probabilities"])
    counts = ", ".join(f"{count}: {p:.2f}" for count, p in probabilities if p >= 0.005)
    lines += [
        f"Probability of constant size: {summary['constant_probability']:.3f} (0.5 beforehand).",
        f"Probability of each number of changes: {counts}.",
        f"θ today: {format_interval(present['median'], present['lower'], present['upper'])}.",
    ]
    if summary["units"]:
        sizes = (present[f"size_{name}"] for name in ("median", "lower", "upper"))
        lines.append(f"Effective size today: {format_interval(*sizes)}.")
    if (change := summary["largest_change"]) and change["probability"] >= 0.5:
        lines.append(
            f"The size has changed since the common ancestor with probability "
            f"{change['probability']:.2f}. If so, the largest change was "
            f"{_format_time(change['time'])} ago, and was an increase with probability "
            f"{change['increase_probability']:.2f}."
        )
    lines += [f"Time to the common ancestor: {_format_time(summary['root_height'])}.", ASSUMPTIONS]
    if not summary["converged"]:
        lines.append("Warning: these estimates are imprecise. Take more draws, or omit --draws.")
    return lines


def _format_time(time: dict[str, Any]) -> str:
    unit = next((unit for unit in ("years", "generations") if unit in time), None)
    values = time[unit] if unit else time
    lower, upper = values["interval"]
    return format_interval(values["median"], lower, upper, f" {unit or 'mutation units'}")
