"""A result's files are written atomically, and other files are kept."""

import errno
import fcntl
import json
import os
import signal
import subprocess
import sys
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from popmc.errors import InputError
from popmc.io.output import (
    OutputSpec,
    check_destination,
    escape_label,
    stage_outputs,
    write_csv,
    write_json,
)

NAMES = ("summary.json", "surface.csv", "trace.tsv")
SPEC = OutputSpec(NAMES, summary_key="run")


def write_run(out, run, names=NAMES):
    with stage_outputs(out, SPEC) as directory:
        for name in names:
            write_json({"format_version": 1, "run": run}, directory / name)


def read_runs(out):
    return {path.name: json.loads(path.read_text())["run"] for path in out.iterdir()}


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt])
def test_a_failed_run_keeps_earlier_output_and_creates_no_directory(tmp_path, failure):
    write_run(tmp_path, 1)
    for out in (tmp_path, tmp_path / "new"):
        with pytest.raises(failure), stage_outputs(out, SPEC) as directory:
            (directory / "surface.csv").write_text("half")
            raise failure
    assert read_runs(tmp_path) == dict.fromkeys(NAMES, 1)


def test_sigint_is_deferred_until_every_file_is_published(tmp_path, monkeypatch, request):
    # A background process inherits an ignored SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    write_run(tmp_path, 1)
    move = os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (move(*paths), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        write_run(tmp_path, 2)
    assert read_runs(tmp_path) == dict.fromkeys(NAMES, 2)


KILLED_WRITER = """
import os, sys
from popmc.io.output import OutputSpec, stage_outputs
with stage_outputs(sys.argv[1], OutputSpec(("summary.json",), "run")) as directory:
    (directory / "summary.json").write_text("half")
    os.kill(os.getpid(), 9)
"""


def test_the_next_run_removes_the_staging_directory_of_a_killed_run(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path])
    assert [path.is_dir() for path in tmp_path.iterdir()] == [True]
    write_run(tmp_path, 1)
    assert read_runs(tmp_path) == dict.fromkeys(NAMES, 1)


def test_without_flock_only_an_old_staging_directory_is_removed(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    (tmp_path / ".popmc-staging-old").mkdir()
    os.utime(tmp_path / ".popmc-staging-old", (0, 0))
    with stage_outputs(tmp_path, SPEC) as active_directory:
        write_run(tmp_path, 1)
        assert list(tmp_path.glob(".popmc-*")) == [active_directory]


def test_stale_outputs_are_removed_and_other_files_are_kept(tmp_path):
    write_run(tmp_path, 1)
    write_json({"run": "user"}, tmp_path / "notes.json")
    write_run(tmp_path, 2, NAMES[:2])
    assert read_runs(tmp_path) == {"summary.json": 2, "surface.csv": 2, "notes.json": "user"}


def test_no_file_is_stale_without_an_earlier_summary(tmp_path):
    write_json({"run": "user"}, tmp_path / "trace.tsv")
    write_run(tmp_path, 1, NAMES[:2])
    assert read_runs(tmp_path)["trace.tsv"] == "user"


def test_no_run_overwrites_its_input_under_any_name(tmp_path):
    (tmp_path / "surface.csv").write_text("allele,count")
    (tmp_path / "link.csv").symlink_to(tmp_path / "surface.csv")
    for out in (tmp_path, tmp_path / "new" / ".."):
        with pytest.raises(InputError, match="overwrite this input"):
            check_destination(out, SPEC, [tmp_path / "link.csv"])
    with pytest.raises(InputError, match="not a directory"):
        check_destination(tmp_path / "surface.csv" / "out", SPEC)


def test_names_stay_text_in_a_spreadsheet_and_numbers_stay_numbers(tmp_path):
    write_csv(pd.DataFrame({"@a": ["=1+1", "A:B"], "x": [-1.5, 2]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'@a,x\n'=1+1,-1.5\nA:B,2.0\n"


def test_json_has_null_where_no_number_exists(tmp_path):
    write_json({"a": np.array([np.nan, 1]), "b": (np.inf, np.int64(2))}, tmp_path / "s.json")
    assert json.loads((tmp_path / "s.json").read_text()) == {"a": [None, 1], "b": [None, 2]}


def test_a_name_with_dollars_is_not_typeset():
    figure = Figure()
    title = figure.suptitle(escape_label("$\\nonsense{$\n"))
    figure.draw_without_rendering()
    assert title.get_text() == "\\$\\nonsense{\\$ "
