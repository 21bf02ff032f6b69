"""The files that `popmc study --init` writes."""

import shutil
from pathlib import Path

from popmc.errors import InputError
from popmc.study import resources

_STARTER_FILES = {
    "config.yaml": "config/starter.yaml",
    "own_estimator.py": "config/own_estimator.py",
    "own_code.py": "config/own_code.py",
    "demes/islands.yaml": "config/demes/islands.yaml",
    "default.yaml": "config/config.yaml",
    "smoke.yaml": "config/smoke.yaml",
    "full.yaml": "config/full.yaml",
    "slurm/config.yaml": "workflow/profiles/slurm/config.yaml",
}


def write_starter(directory: Path) -> list[Path]:
    """Copy the configs, the files that they name and the Slurm profile. Nothing is overwritten."""
    targets = {directory / name: resources.ROOT / source for name, source in _STARTER_FILES.items()}
    for target in targets:
        if target.exists():
            raise InputError(f"{target} exists already. Give `init` a new directory.")
    try:
        for target, source in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    except OSError as error:
        raise InputError(f"{directory}: {error.strerror}. Give `init` another directory.") from None
    return list(targets)
