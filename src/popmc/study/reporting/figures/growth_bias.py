"""The bias of the estimate of g, split into the exact maximum's own and Monte Carlo error."""

from itertools import cycle

from matplotlib.figure import Figure

from popmc.study.reporting.claims import is_supported
from popmc.study.reporting.figures import layout, marks
from popmc.study.reporting.figures.style import METHOD_STYLES, REFERENCE_LINE
from popmc.study.reporting.queries import Tables

CAPTION = (
    "The estimate of the growth rate g from unlinked pairs of sequences under infinite sites, "
    "within a bounded range of g. Left: the bias of the exact maximum. Right: what a surface "
    "driven from g₀ adds to it on the same data, with independent draws. A driven estimate's bias "
    "is the sum of the two. Bars are 95% Monte Carlo intervals."
)


def draw_figure(tables: Tables) -> Figure | None:
    table = tables["growth_bias"]
    if table.empty:
        return None
    figure, (panels,) = layout.create_panels(1, 2, sharex=True, sharey=True)
    rows = table[table["component"] == "exact"]
    marks.draw_estimates(panels[0], rows["loci"], rows, METHOD_STYLES["exact"], label="exact")
    line_styles = cycle([("v", ":"), ("o", "-"), ("^", "--")])
    for (_, rows), (marker, line) in zip(table.groupby("growth0"), line_styles, strict=False):
        ratio = (rows["growth0"] / rows["growth"]).iloc[0]
        style = METHOD_STYLES["scaled"]._replace(marker=marker)
        label = f"driven from {ratio:g} × the true g"
        marks.draw_estimates(panels[1], rows["loci"], rows, style, label=label, linestyle=line)
    for axes, name in zip(panels, ("The exact maximum", "Monte Carlo error"), strict=True):
        axes.axhline(0, label="no bias", **REFERENCE_LINE)
        axes.set(title=name, xlabel="Number of loci")
        layout.set_log_scale(axes, "x")
    panels[0].set_ylabel("Bias over the true g")
    title = "Two sources of bias in the estimate of growth"
    if is_supported(tables, "loci_reduce_growth_bias", "driven_growth_bias_persists"):
        title = "More loci remove the exact maximum's bias, but not that of a high driving value"
    return layout.finish_figure(figure, title)
