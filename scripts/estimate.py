"""Run one method on a batch of data sets and seeds."""

from popmc.study.execution.batches import run_batch
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
run_batch(snakemake.params.job, snakemake.input.data, snakemake.output[0])
