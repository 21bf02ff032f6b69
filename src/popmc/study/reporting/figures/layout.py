"""Page layout: the theme, a grid of panels, panel letters, the title and one legend."""

import math
import re
import textwrap
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, TypeVar

import pandas as pd
import seaborn as sns
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from popmc.io.output import escape_label

Item = TypeVar("Item")

THEME: dict[Any, Any] = {
    **sns.axes_style("ticks"),
    "font.family": "DejaVu Sans",
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 0.9,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    **{
        f"{axis}tick.major.{key}": size
        for axis in "xy"
        for key, size in [("size", 2.5), ("width", 0.6)]
    },
    "pdf.fonttype": 42,  # TrueType. Many journals reject matplotlib's default, Type 3.
    "svg.hashsalt": "popmc",
}

THETA_RATIO_LABEL = "θ over the driving value θ₀"

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
CHARACTERS_PER_INCH = 15
"""At the size of labels and panel titles, with a margin."""


class ThemedFigure(Figure):
    """A figure that is saved under `THEME`, because fonts are embedded only at that point."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(THEME):
            super().savefig(*arguments, **options)


def get_page_width() -> float:
    """Return the width of every figure, in inches."""
    return float(rcParams["figure.figsize"][0])


def get_panel_characters(axes: Axes) -> int:
    """Return about how many characters fit across `axes`, before the layout is computed."""
    spec: Any = axes.get_subplotspec()
    inches = get_page_width() * len(spec.colspan) / spec.get_gridspec().ncols - 0.45
    return max(8, int(CHARACTERS_PER_INCH * inches))


def create_panels(
    row_count: int, column_count: int, panel_height: float = 2.2, **options: Any
) -> tuple[Figure, Any]:
    """Return a page-wide figure and its (row, column) array of axes. `options` go to `subplots`."""
    size = (get_page_width(), panel_height * row_count + 0.7)
    figure = ThemedFigure(size, layout="constrained")
    return figure, figure.subplots(row_count, column_count, squeeze=False, **options)


def create_wrapped_panels(
    panel_count: int, max_columns: int, panel_height: float = 2.0, **options: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure with `panel_count` axes in reading order, in rows of about equal length."""
    row_count = math.ceil(panel_count / max_columns)
    column_count = math.ceil(panel_count / row_count)
    figure, grid = create_panels(row_count, column_count, panel_height, **options)
    for axes in grid.flat[panel_count:]:
        axes.remove()
    return figure, list(grid.flat[:panel_count])


def split_evenly(items: Sequence[Item], max_length: int) -> list[Sequence[Item]]:
    """Split `items` into the fewest parts of at most `max_length`, of about equal length."""
    length = math.ceil(len(items) / math.ceil(len(items) / max_length)) if items else 1
    return [items[start : start + length] for start in range(0, len(items), length)]


def split_conditions(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the rows of each condition, in the order of the config."""
    return [part for _, part in rows.groupby("condition_index")]


def wrap_label(text: str, width: int, max_lines: int = 3) -> str:
    """Wrap a user's `text` to `width` characters, escaped so that it is not read as mathtext."""
    text = re.sub(r"(?<=\d) (?=[a-z])", NO_BREAK_SPACE, text)  # Keeps "500 sites" on one line.
    lines = [line for part in text.split("\n") for line in textwrap.wrap(part, width)]
    if len(lines) > max_lines:
        lines[max_lines - 1] += "…"
    return "\n".join(map(escape_label, lines[:max_lines])).replace(NO_BREAK_SPACE, " ")


def set_panel_title(axes: Axes, text: str) -> None:
    """Set a title that is wrapped to the width of the panel."""
    axes.set_title(wrap_label(text, get_panel_characters(axes) + 2, max_lines=4))


def set_figure_title(figure: Figure, title: str) -> None:
    """Set the title, wrapped to the page. An empty `title` removes it."""
    text = wrap_label(title, int(12.5 * figure.get_figwidth()))
    figure.suptitle(text, fontsize=9, fontweight="bold").set_visible(bool(title))


def finish_figure(figure: Figure, title: str) -> Figure:
    """Add `title`, a letter to each of several panels, and one legend for all panels."""
    set_figure_title(figure, title)
    entries: dict[str, Any] = {}
    for index, axes in enumerate(figure.axes):
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        axes.title.set(text=axes.get_title() or " ", x=0, horizontalalignment="left")
        if len(figure.axes) > 1:
            _add_panel_letter(axes, ascii_lowercase[index % 26] * (1 + index // 26))
    if entries:
        # Methods come before references and marks.
        entries = dict(sorted(entries.items(), key=lambda item: not isinstance(item[1], Container)))
        widths = [0.45 + len(label) / 18 for label in entries]
        page_width = figure.get_figwidth()
        column_count = len(entries) if sum(widths) < page_width else page_width // max(widths)
        figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside lower center",
            ncols=max(1, int(column_count)),
            columnspacing=1.2,
        )
    return figure


def add_note(figure: Figure, text: str) -> None:
    """Add a sentence below the panels, as part of the legend's title."""
    legend = (
        figure.legends[0] if figure.legends else figure.legend([], [], loc="outside lower center")
    )
    legend.set_title(f"{legend.get_title().get_text()} {text}".strip())


def _add_panel_letter(axes: Axes, letter: str) -> None:
    axes.annotate(
        letter,
        xy=(0, 1),
        xycoords=axes.title,
        xytext=(-5, 1),
        textcoords="offset points",
        ha="right",
        va="top",
        fontsize=9,
        fontweight="bold",
    )


def set_log_scale(axes: Axes, axis_names: str) -> None:
    """Make the axes "x", "y" or "xy" logarithmic, with decimal labels. Call it after drawing."""
    for name in axis_names:
        axis: Axis = getattr(axes, f"{name}axis")
        if not axis.get_data_interval()[1] > 0:
            continue
        axes.set(**{f"{name}scale": "log"})
        lower, upper = axis.get_view_interval()
        decades = math.log10(upper / lower)
        label_length = 3 + max(abs(math.log10(lower)), abs(math.log10(upper)))
        max_ticks = 7 if name == "y" else max(4, get_panel_characters(axes) // int(label_length))
        multiples = (1, 2, 5) if 3 * decades <= max_ticks else (1, 3) if decades < 2 else (1,)
        locator = LogLocator(subs=multiples, numticks=9)
        if decades > max_ticks:
            locator = LogLocator(10 ** math.ceil(decades / max_ticks), numticks=9)
        axis.set_major_locator(locator if decades > 0.6 else MaxNLocator(4))
        axis.set_major_formatter(FuncFormatter(_format_log_tick))
        axis.set_minor_locator(NullLocator())


def _format_log_tick(value: float, _: int) -> str:
    return (
        f"{value:,g}" if value <= 0 or 1e-4 <= value < 1e6 else f"$10^{{{math.log10(value):.3g}}}$"
    )
