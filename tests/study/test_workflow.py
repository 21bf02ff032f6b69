"""The smoke study through Snakemake, with a user's estimator, under paths with spaces."""

import errno
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock, patch

import pandas as pd
import pytest
import yaml
from markupsafe import escape

from popmc import study
from popmc.errors import InputError
from popmc.study import resources
from popmc.study.config.parsing import read_study
from popmc.study.execution.launch import prepare_command
from popmc.study.execution.recovery import remove_damaged_files

STORED_TABLES = Path(__file__).parents[1] / "data/format_version_1/study/results/tables"
FIGURE_NAMES = """wall underestimation effort missing_data methods one_driving_value walls coverage
false_comfort population_size bias rmse interval_coverage estimates zip seeds""".split()  # noqa: SIM905
SUMMARY_RULES = ["all", "claims", "html_report", "plot", "summarise"]
MODULE_SNAKEFILE = """
from popmc.study.resources import SNAKEFILE

module popmc:
    snakefile: str(SNAKEFILE)
    config: config
    prefix: "results"

use rule * from popmc as popmc_*
"""
TITLE_WITH_MARKUP = "=1+1 <script>alert(1)</script> $\\oops$"


def load_smoke_config():
    config = yaml.safe_load((resources.ROOT / "config" / "smoke.yaml").read_bytes())
    mine = {"file": "own_estimator.py", "function": "two_drivers", "models": ["infinite-sites"]}
    config["scenarios"]["haplotypes"]["title"] = TITLE_WITH_MARKUP
    return config | {"estimators": {"mine": mine}}


def write_config(directory, config, name):
    (directory / name).write_text(yaml.safe_dump(config, sort_keys=False))
    return directory / name


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    directory = tmp_path_factory.mktemp("a study")
    shutil.copy(resources.ROOT / "config" / "own_estimator.py", directory)
    configfile = write_config(directory, load_smoke_config(), "config.yaml")
    (directory / "an environment").symlink_to(sys.prefix)
    python = directory / "an environment" / Path(sys.executable).relative_to(sys.prefix)
    with patch.object(sys, "executable", str(python)):
        return study.run(configfile, directory / "the results", snakemake_options=["-c", "2"])


def list_planned_rules(result, config):
    configfile = write_config(result.out.parent, config, "changed.yaml")
    command = [sys.executable, "-m", "popmc", "study", "--configfile", configfile]
    options = ["--out", result.out, "--dry-run"]
    plan = subprocess.run([*command, *options], capture_output=True, text=True, check=True)
    return parse_planned_rules(plan.stdout + plan.stderr)


def parse_planned_rules(output):
    return sorted(re.findall(r"^rule (\w+):", output, re.MULTILINE))


def test_the_smoke_study_writes_every_figure_and_table_with_no_failed_run(result):
    written = {path.name for path in (result.out / "figures").iterdir()}
    assert written == {
        f"{name}.{extension}" for name in FIGURE_NAMES for extension in ("png", "pdf")
    }
    tables = result.tables
    assert tables["failures"].empty
    assert result.claims["verdict"].notna().all() and len(result.claims) > 0
    for name in ("performance", "timings"):
        assert {"mine", "tempered", "averaged"} <= set(tables[name]["method"])
    assert result.plot().axes


def test_tables_keep_the_columns_measures_and_claims_of_format_version_1(result):
    tables = result.tables
    stored = {path.stem: pd.read_csv(path) for path in STORED_TABLES.glob("*.csv")}
    for name, table in stored.items():
        assert set(table.columns) <= set(tables[name].columns), name
    for name, column in [("performance", "measure"), ("claims", "claim")]:
        assert set(stored[name][column]) <= set(tables[name][column])


def test_results_record_their_config(result):
    provenance = json.loads((result.out / "provenance.json").read_bytes())
    assert provenance["config"] == load_smoke_config()
    assert b'"format_version": 1' in (result.out / "figures" / "wall.png").read_bytes()


def test_the_report_is_self_contained_and_keeps_titles_as_text(result):
    page = (result.out / "report.html").read_text(encoding="utf-8")
    assert page.count("<figcaption>") == len(FIGURE_NAMES)
    assert all(link in ("#", "data:") for link in re.findall(r'(?:src|href)="(#|\w*:?)', page))
    assert "<script" not in page and "&lt;script&gt;" in page
    assert "'=1+1" in (result.out / "tables" / "scenarios.csv").read_text(encoding="utf-8")


def test_the_report_leads_with_performance_and_leaves_out_untested_claims(result):
    page = (result.out / "report.html").read_text(encoding="utf-8")
    assert page.index('id="figure-bias"') < page.index('id="claims"')
    is_tested = result.claims["verdict"] != "not tested"
    is_listed = result.claims["claim"].map(lambda claim: f">{escape(claim)} <a" in page)
    assert 0 < is_tested.sum() < len(is_tested)
    assert is_listed.equals(is_tested)


def test_a_finished_study_has_nothing_to_do(result):
    assert list_planned_rules(result, load_smoke_config()) == []


def test_more_seeds_run_one_job_and_what_summarises_it(result):
    config = load_smoke_config()
    config["scenarios"]["pair"]["methods"][-1] = {"method": "tempered", "seeds": 25}
    expected = sorted(["estimate", *SUMMARY_RULES])
    assert list_planned_rules(result, config) == expected


def test_two_studies_cannot_run_in_one_directory(tmp_path):
    with prepare_command([], tmp_path, []), pytest.raises(InputError, match="running there"):
        study.run(out=tmp_path)


@pytest.fixture
def copied_result(result, tmp_path):
    """The finished study, copied without Snakemake's metadata."""
    ignore = shutil.ignore_patterns(".snakemake")
    return study.StudyResult(shutil.copytree(result.out, tmp_path / "results", ignore=ignore))


@pytest.fixture
def configfile(result):
    return result.out.parent / "config.yaml"


def test_missing_tables_are_remade_although_the_report_exists(copied_result, configfile, capfd):
    (copied_result.out / "tables" / "performance.csv").unlink()
    study.run(configfile, copied_result.out, ["--dry-run"])
    assert parse_planned_rules("".join(capfd.readouterr())) == SUMMARY_RULES


def test_a_config_change_is_noticed_without_snakemakes_metadata(copied_result, configfile, capfd):
    options = ["--dry-run", "--config", "scenarios={pair: {examples: 3}}"]
    study.run(configfile, copied_result.out, options)
    assert parse_planned_rules("".join(capfd.readouterr())) == SUMMARY_RULES


@pytest.mark.parametrize("pattern", ["raw/pair/data/*/*.npz", "raw/dna/runs/scaled/*/*.parquet"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: data[:80] + bytes(40) + data[120:]],
    ids=["truncated", "zeroed"],
)
def test_only_a_damaged_raw_file_is_removed(copied_result, configfile, pattern, damage):
    paths = set(copied_result.out.rglob("*"))
    (damaged_path,) = copied_result.out.glob(pattern)
    damaged_path.write_bytes(damage(damaged_path.read_bytes()))
    remove_damaged_files(read_study(configfile), copied_result.out)
    assert set(copied_result.out.rglob("*")) == paths - {damaged_path}


def test_a_failed_job_names_its_log_without_flock_or_a_writable_home(
    copied_result, configfile, monkeypatch, capfd
):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(errno.ENOSYS, "No flock")))
    monkeypatch.setenv("HOME", os.devnull)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    (copied_result.out / "tables" / "walls.csv").write_text("")
    with pytest.raises(subprocess.CalledProcessError):
        study.run(configfile, copied_result.out, ["--forcerun", "claims", "--until", "claims"])
    message = capfd.readouterr().err
    assert "Rule claims failed: pandas.errors.EmptyDataError" in message
    assert str(copied_result.out / "logs" / "claims.log") in message


def test_a_run_removes_leftover_files_and_exits_130_on_ctrl_c(copied_result, configfile):
    leftover_path = copied_result.out / "raw" / "pair" / ".killed.partial"
    leftover_path.touch()
    command = [sys.executable, "-m", "popmc", "study", "--configfile", configfile]
    with subprocess.Popen(
        [*command, "--out", copied_result.out, "--forcerun", "plot"],
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(copied_result.out.glob(".snakemake/scripts/*")):
            time.sleep(0.05)
        time.sleep(0.3)  # The job is now importing, and has not yet opened its log.
        os.killpg(process.pid, signal.SIGINT)
        message = process.stderr.read()
    assert process.returncode == 130
    assert "Interrupted" in message and "Traceback" not in message and "Error" not in message
    assert not leftover_path.exists()


def test_as_a_module_the_workflow_reads_and_writes_under_its_prefix(copied_result, configfile):
    directory = copied_result.out.parent
    shutil.copy(configfile.with_name("own_estimator.py"), directory)
    (directory / "Snakefile").write_text(MODULE_SNAKEFILE)
    table_path = copied_result.out / "tables" / "performance.csv"
    expected = table_path.read_bytes()
    table_path.unlink()
    command = [sys.executable, "-m", "snakemake", "results/tables/performance.csv", "--cores", "1"]
    subprocess.run([*command, "--configfile", configfile], cwd=directory, check=True)
    assert table_path.read_bytes() == expected
    assert [path.name for path in directory.glob("[!._]*/")] == ["results"]
