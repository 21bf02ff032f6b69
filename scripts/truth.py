"""Compute the true surfaces of a batch of data sets."""

from popmc.study.execution.batches import compute_truth_batch
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
compute_truth_batch(snakemake.params.job, snakemake.input.data, snakemake.output[0])
