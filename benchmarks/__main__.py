"""Every benchmark in turn, with the peers that are installed. Run it on a quiet machine.

Each has its own process, because a child's peak memory is at least its parent's.
"""

import subprocess
import sys

for name in ("accuracy", "defaults", "chain", "demography", "backward", "size", "interfaces"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
