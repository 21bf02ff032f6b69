"""The simulation study: its config, the jobs that Snakemake runs, and their summaries."""

from popmc.study.api import run
from popmc.study.result import StudyResult, load

__all__ = ["StudyResult", "load", "run"]
