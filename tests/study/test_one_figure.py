"""`--figure` runs only what the figure needs."""

import pytest

from popmc import study
from popmc.cli.main import main
from popmc.study import resources
from popmc.study.config.parsing import read_study
from popmc.study.execution.plan import plan_study
from popmc.study.reporting.selection import select_figure_plan

CONFIG = """
seed: 1
scenarios:
  sweep: {model: jc69, n: 5, sites: 100, theta: 0.02, datasets: 5, methods: [watterson]}
  robust: {model: jc69, n: 5, sites: 100, theta: 0.02, datasets: 5, methods: [tajima],
           growth: [100], tags: [robustness]}
"""


@pytest.mark.parametrize("name", ["wall", "underestimation", "effort"])
def test_the_papers_figures_need_only_the_scaled_weights_of_one_pair(name, tmp_path):
    plan = select_figure_plan(plan_study(read_study(resources.DEFAULT_CONFIG), tmp_path), [name])
    assert {job.condition.scenario for job in plan.jobs_by_path.values()} == {"pair"}
    assert {job.method.name for job in plan.run_jobs} <= {"scaled", "scaled-iid"}


def test_one_figure_is_drawn_from_its_own_runs_and_leaves_the_tables_alone(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG)
    options = ["--cores", "1", "--config", "seed=2"]
    result = study.run(tmp_path / "config.yaml", tmp_path / "out", options, figure="robustness")
    assert {path.stem for path in result.out.glob("figures/*")} == {"robustness"}
    assert not (result.out / "tables").exists() and not (result.out / "raw" / "sweep").exists()
    assert result.runs["method"].tolist() == ["tajima"] * 5
    assert result.tables["scenarios"]["root_seed"].tolist() == [2]
    assert result.plot().axes


def test_an_unknown_figure_exits_2_before_anything_is_written(tmp_path, capsys):
    assert main(["study", "--figure", "wal", "--out", str(tmp_path / "out")]) == 2
    assert "no figure 'wal'. Its figures are: wall" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
