"""What every command shares: start-up, bad arguments, and Ctrl-C."""

import signal
import subprocess
import sys

import pytest

from popmc import __version__
from popmc.cli.main import main

# Stands for compiled code, which returns to Python neither soon nor with an exception.
BLOCKING_PROGRAM = """
import hashlib, sys
import popmc.cli.main, popmc.cli.theta
def run(args):
    print("started", flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
popmc.cli.theta.run = run
sys.exit(popmc.cli.main.main())
"""


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("command", [[], ["theta"], ["size"], ["study"]])
def test_help_loads_no_numerical_library(command):
    run = run_python("-X", "importtime", "-m", "popmc", *command, "--help")
    assert run.returncode == 0
    assert run.stdout.startswith("usage: popmc")
    assert "numpy" not in run.stderr


def test_the_version_is_printed():
    assert run_python("-m", "popmc", "--version").stdout == f"popmc {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "COMMAND"),
        (["theta", "absent.fasta"], "absent.fasta: No such file"),
        (["theta", "two\nlines"], "No such file"),
        (["theta", "a", "--cores", "2"], "unrecognised arguments: --cores 2"),
        (["theta", "a", "--draws", "0"], "--draws"),
        (["theta", "a", "--draws", "nan"], "--draws"),
        (["theta", "a", "--draws", "1e12"], "limit"),
        (["theta", "a", "--seed", "-1"], "--seed"),
        (["theta", "a", "--model", "wag"], "jc69, hky"),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, expected, capsys):
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert expected in line


def test_unknown_options_of_the_study_are_kept_for_snakemake(monkeypatch):
    monkeypatch.setattr("popmc.cli.study.run", lambda args: (args.snakemake_options, str(args.out)))
    passed = main(["study", "--config", "seed=2", "--out", "here", "-n"])
    assert passed == (["--config", "seed=2", "-n"], "here")


def test_ctrl_c_ends_a_run_that_is_inside_compiled_code():
    command = [sys.executable, "-c", BLOCKING_PROGRAM, "theta", "data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=restore_sigint) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == 130
        finally:
            process.kill()


def restore_sigint():
    """A shell's background jobs, test runs among them, start with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
