"""The scaled genealogy against the unscaled one, and against letting θ vary."""

from matplotlib.figure import Figure

from popmc.study.reporting.claims import CLAIMS, is_supported
from popmc.study.reporting.figures import layout
from popmc.study.reporting.figures.comparison import (
    ERROR_LABEL,
    draw_error_curves,
    format_condition_title,
)
from popmc.study.reporting.queries import Tables, select_surface_errors

CAPTION = (
    "The median absolute error of the log-likelihood relative to θ₀ (dotted), over data sets and "
    "seeds, with 95% Monte Carlo intervals. Scaled weights have infinite variance in the shaded "
    "region. The error is measured from the exact likelihood, or from a long run where there is no "
    "exact solver; tables/truth.csv says which."
)


def draw_figure(tables: Tables) -> Figure | None:
    conditions = layout.split_conditions(select_surface_errors(tables))
    if not conditions:
        return None
    figure, panels = layout.create_wrapped_panels(len(conditions), max_columns=4)
    for axes, rows in zip(panels, conditions, strict=True):
        draw_error_curves(axes, rows, tables)
        layout.set_panel_title(axes, format_condition_title(rows))
        axes.set_xlabel("Mutation rate θ")
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(ERROR_LABEL)
    return layout.finish_figure(figure, _choose_title(tables))


def _choose_title(tables: Tables) -> str:
    tempered = CLAIMS["tempered_beats_fixed_theta"].evaluate(tables)
    supported_count, case_count = tempered["cases_supported"], tempered["cases"]
    if 2 * supported_count <= case_count:
        return "The error of the log-likelihood across θ"
    title = f"Letting θ vary cuts the worst error in {supported_count} of {case_count} scenarios"
    harms_long = CLAIMS["unscaled_is_milder_on_long"].evaluate(tables)["cases_contradicted"]
    if harms_long and is_supported(tables, "unscaled_is_milder_on_short"):
        return f"{title}; unscaling helps on short sequences but can harm on long ones"
    return title
