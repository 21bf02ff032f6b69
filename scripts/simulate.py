"""Simulate a batch of data sets."""

from popmc.study.execution.batches import simulate_batch
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
simulate_batch(snakemake.params.job, snakemake.output[0])
