"""What a result depends on: a digest of the code that makes it, and the record that it carries."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from popmc import FORMAT_VERSION, __version__
from popmc.study import resources

NUMERICAL_PACKAGES = ("numpy", "scipy", "numba", "msprime", "tskit", "pandas")
ALL_PACKAGES = (*NUMERICAL_PACKAGES, "popmc", "pyarrow", "matplotlib", "seaborn", "snakemake")

_PRESENTATION = (
    *("cli/", "study/api.py", "study/result.py", "study/starter.py", "study/execution/launch.py"),
    *("study/execution/conda.py", "study/execution/recovery.py", "study/execution/runner.py"),
    *("study/reporting/", "workflow/report/"),
    *("scripts/claims.py", "scripts/plot", "scripts/report.py"),
)
_EXCLUDED_SOURCES = {
    "theta": ("size/", "skyline/", "study/problems/size", "study/analysis/", *_PRESENTATION),
    "history": ("size/", "study/problems/size", "study/analysis/", *_PRESENTATION),
    "size": ("theta/", "skyline/", "study/problems/theta/", "study/analysis/", *_PRESENTATION),
    "tables": _PRESENTATION,
    "all": (),
}
"""The path prefixes that cannot affect each stage. Any other file counts, so none is missed."""


def compute_digest(*values: Any) -> str:
    """Return twelve hexadecimal digits that change with any of the JSON `values`."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


@cache
def compute_code_digest(stage: str) -> str:
    """Digest the sources and package versions behind a problem, "tables" or "all"."""
    excluded = _EXCLUDED_SOURCES[stage]
    sources = {name: digest for name, digest in _hash_sources() if not name.startswith(excluded)}
    packages = ALL_PACKAGES if stage == "all" else NUMERICAL_PACKAGES
    return compute_digest(sources, [_get_versions()[name] for name in packages])


def create_provenance(config: dict[str, Any], seed: int) -> dict[str, Any]:
    """Return what is needed to reproduce a result."""
    return {
        "format_version": FORMAT_VERSION,
        "seed": seed,
        "versions": {"python": platform.python_version(), **_get_versions()},
        "platform": f"{platform.system()} {platform.machine()}",
        "config": config,
    }


@cache
def _get_versions() -> dict[str, str]:
    # A job in a conda environment imports popmc without its distribution's metadata.
    return {name: __version__ if name == "popmc" else version(name) for name in ALL_PACKAGES}


@cache
def _hash_sources() -> list[tuple[str, str]]:
    """Return each source's digest, under a name that is the same in a checkout and in a wheel."""
    library = [path for path in resources.PACKAGE.rglob("*.py") if path.parent.name != "scripts"]
    workflow = [*(resources.ROOT / "scripts").glob("*.py"), resources.REPORT_TEMPLATE]
    return [
        (path.relative_to(root).as_posix(), hashlib.sha256(path.read_bytes()).hexdigest())
        for root, paths in ((resources.PACKAGE, library), (resources.ROOT, workflow))
        for path in paths
    ]
