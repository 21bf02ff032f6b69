"""Draw every figure of the study."""

import json
from pathlib import Path

from popmc.study.analysis.tables import read_tables
from popmc.study.execution.storage import start_job, write_text
from popmc.study.reporting.figure_files import write_all_figures

start_job(snakemake.log[0])
tables, params = read_tables(snakemake.input.tables), snakemake.params
provenance = json.loads(Path(snakemake.input.provenance).read_bytes())
directory = Path(snakemake.input.provenance).with_name("figures")
previews = write_all_figures(
    tables, provenance, params.user_figures, directory, params.required_names, snakemake.threads
)
write_text(snakemake.output.previews, json.dumps(previews))
