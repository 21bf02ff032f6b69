"""`popmc theta`, from a file to its printed and written results."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import popmc.theta
from popmc.cli.main import main
from popmc.theta.methods.registry import METHODS

EXAMPLES = Path(__file__).parents[2] / "examples"
HAPLOTYPES = str(EXAMPLES / "haplotypes.csv")


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_summary():
    return json.loads(Path("popmc-theta/summary.json").read_text())


def test_woodmouse_gives_the_estimate_that_beast_and_lamarc_agree_on(capsys):
    options = ["--model", "jc69", "--draws", "10000", "--seed", "1"]
    assert main(["theta", str(EXAMPLES / "woodmouse.fasta"), *options]) == 0
    printed = capsys.readouterr().out
    assert "15 sequences, 965 sites" in printed.splitlines()[0]
    assert printed.count("θ is per site") == printed.count("Watterson") == 1
    assert read_summary()["mle"] == pytest.approx(0.0427, rel=0.04)
    assert read_summary()["interval"] == pytest.approx([0.0243, 0.080], rel=0.04)


def test_a_second_run_replaces_the_first_with_its_trace():
    assert main(["theta", HAPLOTYPES, "--method", "posterior", "--draws", "2e3"]) == 0
    assert Path("popmc-theta/trace.tsv").exists()
    assert main(["theta", HAPLOTYPES, "--method", "sd", "--draws", "99", "--theta", "1:16:3"]) == 0
    assert not Path("popmc-theta/trace.tsv").exists()
    assert pd.read_csv("popmc-theta/surface.csv").theta.tolist() == [1, 4, 16]


def test_an_input_with_an_output_name_is_not_overwritten(capsys):
    shutil.copy(HAPLOTYPES, "surface.csv")
    assert main(["theta", "surface.csv", "--out", "."]) == 2
    assert "overwrite" in capsys.readouterr().err
    assert Path("surface.csv").read_text() == Path(HAPLOTYPES).read_text()


def test_an_unconverged_run_exits_3(monkeypatch, capsys):
    unconverged = replace(popmc.theta.estimate(HAPLOTYPES, draws=1000, seed=1), precise=False)
    monkeypatch.setattr(popmc.theta, "estimate", lambda *_, **__: unconverged, raising=False)
    assert main(["theta", HAPLOTYPES]) == 3
    assert "could not reach its precision" in capsys.readouterr().out


def test_results_are_written_when_stdout_is_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "popmc", "theta", HAPLOTYPES, "--method", "exact"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert run.returncode == 0
    assert "BrokenPipe" not in run.stderr
    assert read_summary()["mle"] > 0


def test_neither_command_overwrites_the_results_of_the_other(capsys):
    theta = ["theta", HAPLOTYPES, "--method", "exact"]
    size = ["size", str(EXAMPLES / "spina.csv"), "--draws", "100"]
    assert main(theta) == main(size) == 0
    assert main([*theta, "--out", "popmc-size"]) == main([*size, "--out", "popmc-theta"]) == 2
    assert capsys.readouterr().err.count("holds results of") == 2
    assert read_summary()["method"] == "exact"


def test_a_registered_method_is_listed_and_runs(monkeypatch, capsys):
    monkeypatch.setitem(METHODS, "added", replace(METHODS["exact"], name="added"))
    with pytest.raises(SystemExit):
        main(["theta", "--help"])
    assert "added" in capsys.readouterr().out
    assert main(["theta", HAPLOTYPES, "--method", "added", "--theta", "2:9:5"]) == 0
    assert read_summary()["method"] == "added"
