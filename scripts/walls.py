"""Compare the infinite-variance thresholds' formulas with exact moments."""

from popmc.study.analysis.tables import write_table
from popmc.study.analysis.theory import build_threshold_table
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
write_table(snakemake.output[0], build_threshold_table(**snakemake.params.walls))
