"""The figure of `popmc size`."""

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from popmc.arrays import Floats
from popmc.io.output import escape_label
from popmc.size.mcmc.draws import Draws, thin_draws
from popmc.size.report import find_disagreement, format_count
from popmc.size.summaries import ModelRanking, SizeEstimate, to_size

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BIN_COUNT = 80
SMOOTHING_KERNEL = (1, 4, 6, 4, 1)


def plot_posterior(
    draws: Draws, estimate: SizeEstimate, ranking: ModelRanking, is_averaged: bool
) -> Figure:
    """Plot the density of log N, and if `is_averaged` over models, that of each leading model."""
    figure = Figure(figsize=(8, 5.6))
    axes = figure.add_axes((0.07, 0.36, 0.9, 0.53))
    log_size = draws.log_size.ravel()
    edges = _compute_bin_edges([log_size, *ranking.leading_log_sizes])
    centres = (edges[1:] + edges[:-1]) / 2

    def estimate_density(values: Floats) -> Floats:
        proportions, widths = np.histogram(values, edges)[0] / len(values), np.diff(edges)
        if len(widths) < BIN_COUNT / 2:  # So few sizes are possible that each is shown as it is.
            return proportions / widths
        return np.convolve(proportions, SMOOTHING_KERNEL, "same") / np.convolve(
            widths, SMOOTHING_KERNEL, "same"
        )

    if is_averaged:
        rows = ranking.table.itertuples()
        for model_log_size, row, colour in zip(
            ranking.leading_log_sizes, rows, COLOURS, strict=False
        ):
            name = escape_label(textwrap.shorten(row.model, 95, placeholder=" …"))
            label = f"{row.probability:.2g}   {name}"
            axes.plot(
                centres, estimate_density(model_log_size), color=colour, linewidth=1, label=label
            )
    label = "Average over all models" if is_averaged else "Posterior"
    average, marker = estimate_density(log_size), "o" if len(centres) < 10 else None
    axes.fill_between(centres, average, color="0.88", linewidth=0)
    axes.plot(centres, average, color="black", linewidth=2.2, marker=marker, label=label)
    for size, style in zip((estimate.median, *estimate.interval), ("--", ":", ":"), strict=True):
        axes.axvline(min(np.log(size), edges[-1]), color="black", linestyle=style, linewidth=1)

    lower, upper = map(format_count, estimate.interval)
    title = f"Population size {format_count(estimate.median)}, 95% interval {lower} to {upper}"
    if not draws.converged:
        title += "\nNot converged: do not quote"
    elif find_disagreement(ranking.table):
        title += "\nThe leading models disagree"
    axes.set(title=title, xlabel="Total population N (log scale)", ylabel="Posterior density")
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, None), yticks=[])
    axes.set_xticks(_compute_ticks(edges[0], edges[-1]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: format_count(to_size(x).item())))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        loc="upper left",
        bbox_to_anchor=(0.06, 0.27),
        frameon=False,
        fontsize=8,
        title="Probability and interactions of the leading models" if is_averaged else None,
        title_fontsize=8,
        alignment="left",
    )
    return figure


def plot_chains(draws: Draws) -> Figure:
    """Plot each chain's trace, to show why a run did not converge."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    thinned = thin_draws(draws, 4_000)
    for path, colour in zip(thinned.log_size, COLOURS, strict=False):
        axes.plot(
            np.arange(len(path)) * thinned.thin, path / np.log(10), color=colour, linewidth=0.6
        )
    axes.set(title="The chains did not converge", xlabel="Draw", ylabel="log₁₀ N")
    return figure


def _compute_bin_edges(samples: list[Floats]) -> Floats:
    """Return bins of log N that cover the bulk of every sample, with edges at half-integer N."""
    low = min(float(np.quantile(sample, 0.001)) for sample in samples)
    high = max(float(np.quantile(sample, 0.995)) for sample in samples)
    # A tail from the prior can stretch for hundreds of powers of ten, and would hide the peak.
    high = min(high, low + 6 * (float(np.median(samples[0])) - low) + 1, low + 50, 700)
    sizes = np.unique(np.exp(np.linspace(min(low, high - 1e-9), high, BIN_COUNT)).round())
    return np.log(np.r_[sizes - 0.5, (sizes[-1] + 0.5) * (1 + 1e-9)])


def _compute_ticks(low: float, high: float) -> Floats:
    """Return the logs of round values of N between `low` and `high`, which are logs too."""
    if high - low < 1.5:
        ticks = np.log(
            np.maximum(MaxNLocator(7, integer=True).tick_values(*np.exp([low, high])), 1)
        )
    elif high - low < 6:
        powers = 10.0 ** np.arange(np.floor(low / np.log(10)), high / np.log(10))
        mantissas = [1, 1.5, 2, 3, 5, 7] if high - low < 3 else [1, 2, 5]
        ticks = np.log(np.outer(powers, mantissas).ravel())
    else:
        exponents = MaxNLocator(5, integer=True).tick_values(low / np.log(10), high / np.log(10))
        ticks = np.multiply(exponents, np.log(10))
    return ticks[(ticks >= low) & (ticks <= high)]
