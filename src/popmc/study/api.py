"""The Python function behind `popmc study`."""

import json
import signal
import subprocess
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from popmc.study.execution.launch import Command, prepare_command
from popmc.study.result import FigureResult, StudyResult


def run(
    configfile: str | Path | Sequence[str | Path] | None = None,
    out: str | Path = "results",
    snakemake_options: Sequence[str] = (),
    *,
    figure: str | Sequence[str] | None = None,
) -> StudyResult:
    """Bring the study in `out` up to date. `snakemake_options` is a list such as `["-c", "2"]`.

    Several config files are merged in order. `figure` names one or more figures, and only what they
    need is run. Raises InputError for a bad config, and CalledProcessError if a job fails.
    """
    configfiles = [configfile] if isinstance(configfile, str | Path) else configfile or []
    figure_names = [figure] if isinstance(figure, str) else list(figure or [])
    with prepare_run(configfiles, out, snakemake_options, figure_names) as command:
        process = subprocess.Popen(
            command.arguments, env=command.environment, pass_fds=[command.lock_descriptor]
        )
        try:
            process.wait()
        except KeyboardInterrupt:
            process.send_signal(signal.SIGINT)
            process.wait()  # Snakemake needs time to cancel its jobs.
            raise
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command.arguments)
    if figure_names:
        return FigureResult(Path(out), study=command.study, names=figure_names)
    return StudyResult(Path(out), tuple(Path(path).resolve() for path in configfiles))


def prepare_run(
    configfiles: Sequence[str | Path],
    out: str | Path,
    snakemake_options: Sequence[str],
    figure_names: list[str],
) -> AbstractContextManager[Command]:
    """Return `prepare_command` for the whole study, or for only the figures `figure_names`."""
    if not figure_names:
        return prepare_command(configfiles, out, snakemake_options)

    from popmc.study.analysis.design import describe_design
    from popmc.study.reporting.catalog import select_required

    names = list(dict.fromkeys(figure_names))
    return prepare_command(
        configfiles,
        out,
        [*snakemake_options, "--config", f"only_figures={json.dumps(names)}"],
        lambda study: select_required(names, describe_design(study), study.config),
    )
