"""What a failed, killed or damaged run leaves in the output directory."""

import sys
import zipfile
from collections.abc import Container
from pathlib import Path

import pyarrow.parquet as pq

from popmc.study.config.specs import Study
from popmc.study.execution.plan import plan_study


def remove_damaged_files(study: Study, output_directory: Path) -> None:
    """Delete each raw file of `study` that cannot be read, so that its job runs again."""
    while damaged := [
        path
        for name in plan_study(study, output_directory).jobs_by_path
        if _is_damaged(path := output_directory / name)
    ]:  # The next plan may choose other existing batches.
        for path in damaged:
            print(f"{path} is damaged, and will be recomputed.", file=sys.stderr)
            path.unlink()


def remove_leftover_files(current_flags: Container[str]) -> None:
    """Delete killed jobs' temporary files and superseded flags. The directory must be locked."""
    patterns = ["raw/**/.*.partial", "tables/.*.partial", "figures/.*.partial", ".*.partial"]
    for pattern in [*patterns, ".snakemake/scripts/tmp*.py", "raw/*.flag"]:
        for path in Path().glob(pattern):
            if str(path) not in current_flags:
                path.unlink(missing_ok=True)


def describe_failed_job(rule_name: str, log_path: str) -> str:
    """Return a message with the path of the job's log and the log's last line."""
    path = Path(log_path).absolute()
    lines = path.read_text(errors="replace").strip().splitlines() if path.exists() else []
    reason = lines[-1] if lines else "see above, or check its memory and time limits"
    return f"Rule {rule_name} failed: {reason}\n  Log: {path}"


def _is_damaged(path: Path) -> bool:
    try:
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is not None
        pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
    except (FileNotFoundError, PermissionError, MemoryError):
        return False
    except Exception:  # zipfile, zlib and pyarrow each raise their own types.
        return True
    return False
