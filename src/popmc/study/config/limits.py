"""The largest study that can be planned and summarised. Each limit is checked before any job."""

import math
from collections.abc import Iterable

from popmc.limits import Limit
from popmc.study.config.factors import MAX_CONDITIONS
from popmc.study.config.specs import Condition

CONDITIONS = Limit(MAX_CONDITIONS, "conditions in a study", "Remove levels, or split the study.")
RUNS = Limit(20_000_000, "runs in a study", "Lower `datasets` or `seeds`, or split the study.")
JOBS = Limit(100_000, "jobs in a study", "Raise `batch`, or split the study.")


def collect_within_limits(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """Return `conditions`. An error names the scenario in which a total passes its limit."""
    collected: list[Condition] = []
    run_count = job_count = 0
    for condition in conditions:
        collected.append(condition)
        for method in condition.methods:
            replicate_count = condition.dataset_count * method.seed_count
            settings_count = len(method.theta0) * len(method.draws) * method.round_count
            run_count += replicate_count * settings_count
            job_count += math.ceil(replicate_count / condition.batch_size)
        key = f"scenarios.{condition.scenario}"
        CONDITIONS.check_count(len(collected), key)
        RUNS.check_count(run_count, key)
        JOBS.check_count(job_count, key)
    return tuple(collected)
