"""Running a study's stages in this process, without Snakemake."""

from pathlib import Path

from popmc.study.analysis.summary import summarise_study
from popmc.study.config.parsing import parse_study
from popmc.study.execution.batches import compute_truth_batch, run_batch, simulate_batch
from popmc.study.execution.plan import plan_study


def parse_scenarios(scenarios, directory=Path(), **top_level_keys):
    config = {"seed": 1, "scenarios": scenarios} | top_level_keys
    return parse_study(config, directory / "config.yaml")


def declare_functions(*names):
    return {name: {"file": "mine.py", "function": name} for name in names}


def run_study(directory, scenarios, **top_level_keys):
    plan = plan_study(parse_scenarios(scenarios, directory, **top_level_keys), directory)
    for job in plan.data_jobs:
        simulate_batch(job, directory / job.path)
    for stage, jobs in ((compute_truth_batch, plan.truth_jobs), (run_batch, plan.run_jobs)):
        for job in jobs:
            stage(job, directory / job.data.path, directory / job.path)
    return summarise_study(plan, directory)


def select_rows(tables, method, measure):
    table = tables["performance"]
    return table[(table["method"] == method) & (table["measure"] == measure)]
