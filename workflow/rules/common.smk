from pathlib import Path

from snakemake.exceptions import WorkflowError

from popmc.errors import InputError
from popmc.study.analysis.layout import COLUMNS
from popmc.study.config.parsing import read_study
from popmc.study.execution import recovery
from popmc.study.execution.conda import write_conda_environment
from popmc.study.execution.launch import sanitize_executable_path
from popmc.study.execution.plan import plan_study
from popmc.study.execution.precompile import list_sampler_families
from popmc.study.execution.provenance import compute_code_digest, compute_digest
from popmc.study.resources import ROOT

sanitize_executable_path()
IS_MODULE = workflow.modifier.base_snakefile is not None

# The files are read again, because a user's scenarios replace the default ones instead of merging.
try:
    if IS_MODULE:
        STUDY = read_study(overrides=config)
    else:
        CONFIGFILES = map(Path, workflow.overwrite_configfiles)
        STUDY = read_study(*CONFIGFILES, overrides=workflow.config_settings.config)
except InputError as error:
    raise WorkflowError(str(error)) from None


# Only at the top of a checkout, because a cluster job reads this again from inside the results.
if Path.cwd() == ROOT and not IS_MODULE:

    workdir: "results"


# The working directory, or a module's `prefix`.
OUTPUT_DIRECTORY = Path(workflow.modifier.path_modifier.replace_prefix("raw")).parent
if workflow.is_main_process and not workflow.output_settings.dryrun:
    recovery.remove_damaged_files(STUDY, OUTPUT_DIRECTORY)

PLAN = plan_study(STUDY, OUTPUT_DIRECTORY)
TABLE_NAMES = [*COLUMNS, "walls", "growth_variance", "growth_bias"]
TABLES = expand("tables/{name}.csv", name=TABLE_NAMES)

# A flag's name holds a digest of its rule's settings. Snakemake's own record of them is missing
# from results that were copied without .snakemake/.
SUMMARY_DIGEST = compute_digest(
    STUDY.config,
    PLAN.raw_tables,
    [measure.digest for measure in STUDY.measures.values()],
    compute_code_digest("tables"),
)
WALLS_DIGEST = compute_digest(STUDY.walls, compute_code_digest("tables"))
GROWTH_PAIRS = STUDY.config.get("growth_pairs", {})
GROWTH_DIGEST = compute_digest(GROWTH_PAIRS, STUDY.config["seed"], compute_code_digest("tables"))
FLAGS = {
    "summarise": f"raw/summarise.{SUMMARY_DIGEST}.flag",
    "walls": f"raw/walls.{WALLS_DIGEST}.flag",
    "growth_pairs": f"raw/growth_pairs.{GROWTH_DIGEST}.flag",
}

COMPILED = "raw/compiled/{family}.flag"
DATA = "raw/{scenario}/data/{digest}/{datasets}.npz"
TRUTH = "raw/{scenario}/truth/{digest}/{datasets}.parquet"
RUNS = "raw/{scenario}/runs/{method}/{digest}/{datasets}.{seeds}.parquet"


wildcard_constraints:
    scenario=r"[\w-]+",
    method=r"[\w-]+",
    digest=r"\w+",
    datasets=r"\d+-\d+",
    seeds=r"\d+-\d+",


def get_job(pattern, wildcards):
    """Return the planned job whose file is `pattern`."""
    path = pattern.format(**wildcards)
    if path not in PLAN.jobs_by_path:
        raise WorkflowError(f"{path} is no longer planned: config or code changed. Run again.")
    return PLAN.jobs_by_path[path]


def list_compiled_flags(job):
    return expand(COMPILED, family=list_sampler_families(job.condition, job.method))


def get_conda_environment(wildcards):
    return str(write_conda_environment())


def double_on_retry(initial):
    """Return a resource request that doubles with each attempt."""
    return lambda wildcards, attempt: initial * 2 ** (attempt - 1)


def request_memory_mb(pattern):
    return lambda wildcards, attempt: get_job(pattern, wildcards).memory_mb * 2 ** (attempt - 1)


def request_minutes(pattern):
    return lambda wildcards, attempt: get_job(pattern, wildcards).minutes * 2 ** (attempt - 1)


def list_figure_files(names):
    return expand("figures/{name}.{format}", name=names, format=FIGURE_FORMATS)
