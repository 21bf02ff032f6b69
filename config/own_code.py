"""An estimator, a performance measure and a figure of your own. The config names each."""

import numpy as np


def estimate_from_singletons(locus, theta, settings):
    """Fu and Li's (1993) estimate of θ per site, from the variants that only one sequence has.

    It returns a number. It could also return (estimate, lower, upper).
    """
    matrix = locus.matrix  # (sequence, site); 0 to 3 are A, C, G and T
    base_counts = np.array([(matrix == base).sum(axis=0) for base in range(4)])
    singleton_count = (base_counts == 1).sum()
    return singleton_count * (locus.n - 1) / locus.n / matrix.shape[1]


def is_within_factor_two(runs):
    """A value for each run of one method in one condition. popmc reports their mean."""
    return (runs["estimate"] / runs["truth"]).between(0.5, 2)


def draw_ratios(tables):
    """Each method's estimates over the true θ in the sweep, with and without growth."""
    import seaborn as sns  # imported here, so that the estimator's jobs need not wait for it
    from matplotlib.figure import Figure

    runs = tables["runs"].query("scenario == 'sweep'").eval("ratio = estimate / truth")
    figure = Figure((7, 3), layout="constrained")
    axes = sns.boxplot(runs, x="method", y="ratio", hue="growth", ax=figure.add_subplot())
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(xlabel="Method", ylabel="Estimate over the true θ")
    return figure
