"""Compare driven importance sampling under growth with exact answers."""

from popmc.study.analysis.growth import build_growth_tables
from popmc.study.analysis.tables import write_table
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
for name, table in build_growth_tables(snakemake.params.settings, snakemake.params.seed).items():
    write_table(snakemake.output[name], table)
