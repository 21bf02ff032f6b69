"""The values of θ at which a scenario's surfaces are estimated."""

from popmc.study.config.scenario import ScenarioEntry
from popmc.study.config.validation import reject_key, suggest_choice

DEFAULT_FACTOR = 10**1.5
"""The default grid extends this far below and above the true or estimated θ."""
DEFAULT_POINT_COUNT = 19


def parse_grid(scenario: ScenarioEntry, centre: float) -> list[float]:
    key, grid = f"{scenario.key}.grid", scenario.values.get("grid")
    if grid is None:
        values = _create_log_grid(
            centre / DEFAULT_FACTOR, centre * DEFAULT_FACTOR, DEFAULT_POINT_COUNT
        )
        values[DEFAULT_POINT_COUNT // 2] = centre
        return values
    if isinstance(grid, str):
        grids = scenario.config.get("grids", {})
        if grid not in grids:
            hint = suggest_choice(grid, grids) if grids else ""
            reject_key(key, f"'{grid}' is not under `grids`. {hint}")
        key, grid = f"grids.{grid}", grids[grid]
    if isinstance(grid, list):
        return grid
    if grid["from"] >= grid["to"]:
        reject_key(key, "`from` must be less than `to`.")
    return _create_log_grid(grid["from"], grid["to"], grid["points"])


def _create_log_grid(lower: float, upper: float, point_count: int) -> list[float]:
    step = (upper / lower) ** (1 / (point_count - 1))
    # Rounded, so that a θ0 such as 0.01 equals a grid point instead of nearly duplicating one.
    return [float(f"{lower * step**index:.6g}") for index in range(point_count)]
