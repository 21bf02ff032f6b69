"""The environment of the jobs under `--software-deployment-method conda`."""

import re
import sys
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

import yaml

from popmc.study import resources
from popmc.study.execution.storage import write_text


@cache
def write_conda_environment() -> Path:
    """Write an environment file with this process's Python, package versions and popmc.

    A fixed file would not do. The raw files' digests hold this process's versions, and popmc is
    in no package index, so the jobs import it through a link to its directory.
    """
    directory = Path(".snakemake", "popmc-environment").absolute()
    names = [re.split(r"[^\w.-]", line)[0] for line in requires("popmc") or () if ";" not in line]
    environment = {
        "channels": ["conda-forge"],
        "dependencies": [
            f"python={sys.version_info.major}.{sys.version_info.minor}",
            "pip",
            {"pip": [f"{name}=={version(name)}" for name in names]},
        ],
        "variables": {"PYTHONPATH": str(directory)},
    }
    write_text(directory / "environment.yaml", yaml.safe_dump(environment))
    link = directory / "popmc"
    if link.resolve() != resources.PACKAGE:
        link.unlink(missing_ok=True)
        link.symlink_to(resources.PACKAGE)
    return directory / "environment.yaml"
