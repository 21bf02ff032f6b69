"""Draw the figures that `--figure` names, from only the runs that they need."""

from pathlib import Path

from popmc.study.execution.storage import start_job
from popmc.study.reporting.figure_files import write_selected_figures

start_job(snakemake.log[0])
output_directory = Path(snakemake.output[0]).parents[1]
write_selected_figures(snakemake.params.plan, snakemake.params.names, output_directory)
