"""The study as one HTML file, which needs no network and runs no script."""

import base64
import gzip
import json
from collections.abc import Iterable
from pathlib import Path

import jinja2
import yaml

from popmc.study import resources
from popmc.study.analysis.tables import read_tables
from popmc.study.execution.storage import write_text
from popmc.study.reporting import catalog, report_tables
from popmc.study.reporting.queries import Tables

DEFAULT_TITLE = "Simulation study"
MAX_DOWNLOAD_BYTES = 20_000_000
"""A larger table is not embedded."""
MAX_ROWS = 1000
"""Of each table on the page."""


def write_report(
    table_paths: Iterable[str], previews_path: str, provenance_path: str, path: str
) -> None:
    """Write the report to `path`. `previews_path` holds `figure_files.Preview`s, as JSON."""
    table_files = [file for file in map(Path, table_paths) if file.suffix == ".csv"]
    tables = Tables(read_tables(map(str, table_files)))
    provenance = json.loads(Path(provenance_path).read_bytes())
    config = provenance["config"]
    figures = json.loads(Path(previews_path).read_bytes())
    claim_names = {spec.name for spec in catalog.CLAIM_FIGURES} - set(config.get("figures", {}))
    for number, figure in enumerate(figures, 1):
        figure.update(
            number=number, has_claims=catalog.strip_page_number(figure["name"]) in claim_names
        )

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["format_value"] = report_tables.format_value
    page = environment.from_string(resources.REPORT_TEMPLATE.read_text(encoding="utf-8")).render(
        title=config.get("report", {}).get("title", DEFAULT_TITLE),
        leads_with_claims=catalog.leads_with_claims(config),
        tables=tables,
        design=report_tables.build_design_table(tables),
        performance=report_tables.build_performance_tables(tables, config.get("measures", {})),
        claims=tables["claims"][tables["claims"]["cases"] > 0],
        unconfirmed=tables["truth"].query("confirmed == False"),
        figures=figures,
        format_estimate=report_tables.format_estimate,
        max_rows=MAX_ROWS,
        downloads={
            file.name: base64.b64encode(gzip.compress(file.read_bytes(), 6, mtime=0)).decode()
            for file in table_files
            if len(tables[file.stem]) and file.stat().st_size <= MAX_DOWNLOAD_BYTES
        },
        provenance=provenance,
        config=yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )
    write_text(path, page)
