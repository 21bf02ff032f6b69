"""Evaluate each claim from the tables."""

from popmc.study.analysis.tables import read_tables, write_table
from popmc.study.execution.storage import start_job
from popmc.study.reporting.claims import evaluate_claims

start_job(snakemake.log[0])
write_table(snakemake.output[0], evaluate_claims(read_tables(snakemake.input)))
