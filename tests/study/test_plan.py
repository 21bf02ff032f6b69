import shutil

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from popmc.study import resources
from popmc.study.config.parsing import parse_study, read_study
from popmc.study.execution import provenance
from popmc.study.execution.plan import partition_range, plan_study

CONFIGS = resources.ROOT / "config"


@pytest.fixture
def config():
    return yaml.safe_load((CONFIGS / "smoke.yaml").read_bytes())


@pytest.fixture
def list_new_jobs(config, tmp_path):
    """Return a function that lists the jobs that `config` newly needs, and marks them completed."""

    def plan_and_finish():
        plan = plan_study(parse_study(config, tmp_path / "config.yaml"), tmp_path)
        new = [path for path in plan.jobs_by_path if not (tmp_path / path).exists()]
        for path in new:
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).touch()
        return [" ".join([*path.split("/")[1:-2], path.split("/")[-1]]) for path in new]

    plan_and_finish()
    return plan_and_finish


ranges = st.builds(
    lambda start, size: range(start, start + size), st.integers(0, 40), st.integers(1, 20)
)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 50), st.integers(1, 20), st.lists(ranges, max_size=6))
def test_a_partition_covers_each_index_once_and_is_stable(total, size, completed):
    parts = partition_range(total, size, completed)
    assert [index for part in parts for index in part] == list(range(total))
    assert all(len(part) <= size or part in completed for part in parts)
    assert partition_range(total, size, completed + parts) == parts


def test_a_new_method_is_one_new_job(config, list_new_jobs):
    config["scenarios"]["pair"]["methods"].append("bridge")
    assert list_new_jobs() == ["pair runs bridge 0-1.0-20.parquet"]


def test_more_seeds_or_data_sets_run_only_the_new_ones(config, list_new_jobs):
    config["scenarios"]["haplotypes"]["seeds"] = 13
    assert list_new_jobs() == ["haplotypes runs sd 0-1.10-13.parquet"]
    config["scenarios"]["dna"]["datasets"] = 8
    assert [job.split()[-1][:3] for job in list_new_jobs()] == ["6-8"] * 4


def test_a_new_scenario_or_batch_size_leaves_finished_jobs_alone(config, list_new_jobs):
    config["batch"] = 3
    config["scenarios"] = {"first": config["scenarios"]["haplotypes"]} | config["scenarios"]
    assert {job.split()[0] for job in list_new_jobs()} == {"first"}


def test_a_changed_grid_reruns_the_scenarios_that_use_it_but_not_their_data(config, list_new_jobs):
    config["grids"]["around-one"].append(7)
    stages = {tuple(job.split()[:2]) for job in list_new_jobs()}
    assert stages == {
        (name, stage) for name in ("pair", "haplotypes") for stage in ("truth", "runs")
    }


@pytest.mark.parametrize("edited", ["own_estimator.py", "helper.py"])
def test_editing_a_custom_estimator_reruns_only_its_jobs(edited, config, list_new_jobs, tmp_path):
    shutil.copy(CONFIGS / "own_estimator.py", tmp_path)
    (tmp_path / "helper.py").touch()
    mine = {"file": "own_estimator.py", "function": "two_drivers", "depends_on": ["helper.py"]}
    config["estimators"] = {"mine": mine}
    added = list_new_jobs()
    assert [job.split()[:3] for job in added] == [
        [name, "runs", "mine"] for name in ("pair", "haplotypes", "dna")
    ]
    with (tmp_path / edited).open("a") as file:
        file.write("EDITED = True\n")
    assert list_new_jobs() == added


@pytest.mark.parametrize(
    ("source", "stale"),
    [
        ("montecarlo/seeds.py", {"theta", "size", "tables", "all"}),
        ("scripts/estimate.py", {"theta", "size", "tables", "all"}),
        ("theta/mutation.py", {"theta", "tables", "all"}),
        ("size/__init__.py", {"size", "tables", "all"}),
        ("study/analysis/measures.py", {"tables", "all"}),
        ("study/reporting/plots.py", {"all"}),
    ],
)
def test_an_edited_source_makes_stale_the_stages_that_it_can_affect(source, stale, monkeypatch):
    def compute_digests():
        stages = ("theta", "size", "tables", "all")
        return {stage: provenance.compute_code_digest.__wrapped__(stage) for stage in stages}

    before, sources = compute_digests(), dict(provenance._hash_sources())
    sources[source] += "edited"
    monkeypatch.setattr(provenance, "_hash_sources", sources.items)
    assert {
        stage for stage, digest in compute_digests().items() if digest != before[stage]
    } == stale


def test_the_full_study_has_a_million_runs_and_asks_more_for_larger_jobs(tmp_path):
    jobs = plan_study(read_study(CONFIGS / "full.yaml"), tmp_path).run_jobs
    runs = sum(job.run_count for job in jobs)
    assert runs >= 1_000_000
    pair = {job.method.name: job for job in jobs if job.condition.scenario == "pair"}
    assert pair["scaled-iid"].minutes > pair["scaled"].minutes
    assert pair["scaled-iid"].memory_mb > pair["scaled"].memory_mb
