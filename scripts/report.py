"""Write the HTML report."""

from popmc.study.execution.storage import start_job
from popmc.study.reporting.report import write_report

start_job(snakemake.log[0])
inputs = snakemake.input
write_report(inputs.tables, inputs.previews, inputs.provenance, snakemake.output[0])
