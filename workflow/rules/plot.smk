from popmc.study.analysis.design import describe_design
from popmc.study.reporting import catalog
from popmc.study.reporting.selection import select_figure_plan

DESIGN = describe_design(STUDY)
SELECTED_FIGURES = config.get("only_figures")
FIGURE_FORMATS = catalog.get_figure_options(STUDY.config).formats
FIGURE_VERSION = compute_digest(
    STUDY.config,
    compute_code_digest("all"),
    [function.digest for function in STUDY.figures.values()],
)

if SELECTED_FIGURES:
    try:
        FIGURE_PLAN = select_figure_plan(PLAN, SELECTED_FIGURES)
    except InputError as error:
        raise WorkflowError(str(error)) from None
    TARGETS = [*FIGURE_PLAN.raw_tables, *list_figure_files(SELECTED_FIGURES)]

    # It summarises in memory, because tables/ may hold a fuller study.
    rule plot_selected:
        input:
            FIGURE_PLAN.raw_tables,
        output:
            list_figure_files(SELECTED_FIGURES),
        log:
            "logs/plot_selected.log",
        conda:
            get_conda_environment
        resources:
            mem_mb=double_on_retry(2000),
            runtime=double_on_retry(15),
        params:
            plan=FIGURE_PLAN,
            names=SELECTED_FIGURES,
            version=FIGURE_VERSION,
        script:
            "../../scripts/plot_selected.py"

else:
    # Further pages, and figures that depend on what users' estimators return, are not declared.
    CERTAIN_FIGURES = catalog.list_certain_figures(DESIGN, STUDY.config)
    # Snakemake recreates a missing intermediate file only if a target needs it, so all are targets.
    TARGETS = [*PLAN.raw_tables, *FLAGS.values(), *TABLES, "tables/runs.parquet"]
    TARGETS += [*list_figure_files(CERTAIN_FIGURES), "tables/claims.csv"]
    TARGETS += ["provenance.json", "report.html"]

    rule plot:
        input:
            tables=[*TABLES, "tables/runs.parquet"],
            provenance="provenance.json",
        output:
            list_figure_files(CERTAIN_FIGURES),
            previews="raw/previews.json",
        log:
            "logs/plot.log",
        conda:
            get_conda_environment
        threads: 2
        resources:
            mem_mb=double_on_retry(2000),
            runtime=double_on_retry(15),
        params:
            user_figures=STUDY.figures,
            required_names=CERTAIN_FIGURES,
            version=FIGURE_VERSION,
        script:
            "../../scripts/plot.py"


rule html_report:
    input:
        tables=[*TABLES, "tables/claims.csv"],
        previews="raw/previews.json",
        provenance="provenance.json",
    output:
        "report.html",
    log:
        "logs/report.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(1500),
        runtime=double_on_retry(10),
    params:
        code=compute_code_digest("all"),
    script:
        "../../scripts/report.py"
