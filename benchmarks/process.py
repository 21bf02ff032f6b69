"""Timing a whole process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

EXAMPLES = Path(__file__).parent.parent / "examples"


@dataclass(frozen=True)
class Run:
    """The standard output and resource usage of a finished process."""

    output: str
    seconds: float
    cpu_seconds: float
    """User and system time, of the process and the children that it waited for."""
    megabytes: float
    """The peak memory of the largest of them."""


def time_process(
    *command: object, cwd: Path | None = None, env: dict[str, str] | None = None
) -> Run:
    start = time.perf_counter()
    env = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **(env or {})}
    arguments = list(map(str, command))
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=cwd, env=env
        ) as process,
    ):
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            raise SystemExit(f"{' '.join(arguments)} failed:\n{errors.read().decode()[-2000:]}")
    seconds = time.perf_counter() - start
    return Run(output, seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run_popmc(
    command: str,
    data: Path,
    output_directory: Path,
    checkout: Path | None = None,
    /,
    **options: object,
) -> tuple[Run, dict[str, Any]]:
    """Time one command, and read its summary.json. `checkout` has another version of popmc."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    run = time_process(
        sys.executable,
        "-m",
        "popmc",
        command,
        data,
        f"--out={output_directory}",
        *flags,
        env={"PYTHONPATH": str(checkout / "src")} if checkout else None,
    )
    return run, json.loads((output_directory / "summary.json").read_text())


def print_table(title: str, rows: list[dict[str, Any]]) -> None:
    def format_number(value: float) -> str:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"

    table = pd.DataFrame(rows).to_string(index=False, float_format=format_number)
    print(f"\n{title}\n{table}", flush=True)
