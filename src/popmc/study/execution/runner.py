"""Snakemake's command line, except that SIGINT ends it with exit code 130 and no traceback."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

_INTERRUPTED = threading.Event()


def main() -> None:
    _relay_job_stderr()
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _cancel_jobs)
    try:
        from snakemake import cli

        cli.main()
    finally:
        if _INTERRUPTED.is_set():
            print("Interrupted. Finished jobs are kept: run again to continue.", file=sys.stderr)
            sys.exit(128 + signal.SIGINT)


def _relay_job_stderr() -> None:
    """Pass the stderr of child processes through `cat`, which the same SIGINT terminates.

    That discards the KeyboardInterrupt traceback of a job that has not yet opened its log.
    """
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=2)
    assert relay.stdin is not None
    os.dup2(relay.stdin.fileno(), 2)


def _cancel_jobs(*_: object) -> None:
    """Terminate local jobs. On KeyboardInterrupt, Snakemake cancels those on a cluster."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A second SIGINT would abort the cancellation.
    _INTERRUPTED.set()
    logging.disable()  # Snakemake would report each terminated job as a failure.
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.terminate()
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
