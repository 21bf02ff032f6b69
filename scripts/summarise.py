"""Collect the raw runs into tables."""

from pathlib import Path

from popmc.study.analysis.summary import write_summary
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
write_summary(snakemake.params.plan, Path(snakemake.output.provenance).parent)
