"""The cache of compiled kernels, on a package of two small kernels."""

import errno
import fcntl
import importlib
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from popmc import jit_cache
from popmc.jit import jit_cached
from popmc.theta.backward import sites

KERNEL_SOURCE = """
from popmc.jit import jit_cached
from package.steps import add_offset

@jit_cached
def run_inner_kernel(x):
    return add_offset(x)

@jit_cached
def run_kernel(x):
    return run_inner_kernel(x)
"""
STEP_SOURCE = """
from popmc.jit import jit_internal
from package.other.constants import OFFSET

@jit_internal
def add_offset(x):
    return x + OFFSET
"""


@pytest.fixture
def run_kernel(tmp_path, monkeypatch):
    """Return a function that imports the package afresh and gives (x + OFFSET, was compiled)."""
    package = tmp_path / "package"
    (package / "other").mkdir(parents=True)
    (package / "kernels.py").write_text(KERNEL_SOURCE)
    (package / "steps.py").write_text(STEP_SOURCE)
    (package / "other/constants.py").write_text("OFFSET = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))

    def import_and_run(x=10):
        jit_cache._get_module_directory.cache_clear()
        jit_cache._warn_once.cache_clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "package"]:
            del sys.modules[name]
        kernel = importlib.import_module("package.kernels").run_kernel
        return kernel(x), bool(kernel.stats.cache_misses)

    return import_and_run


def test_a_kernel_recompiles_only_after_an_edit_to_an_indirect_import(run_kernel, tmp_path):
    assert run_kernel() == (11, True)
    assert run_kernel() == (11, False)
    (tmp_path / "package/other/constants.py").write_text("OFFSET = 2")
    assert run_kernel() == (12, True)


def test_each_signature_has_its_own_entry(run_kernel):
    results = [run_kernel(x) for x in (10, 0.5, 10, 0.5)]
    assert results == [(11, True), (1.5, True), (11, False), (1.5, False)]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda data: data[:-100], lambda data: data[:500] + bytes(99) + data[599:]],
    ids=["empty", "truncated", "zeroed"],
)
def test_a_damaged_entry_is_recompiled_and_replaced(run_kernel, tmp_path, damage):
    run_kernel()
    for path in tmp_path.glob("cache/*/*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert run_kernel() == (11, True)
    assert run_kernel() == (11, False)


def test_a_read_only_cache_is_loaded_and_missing_entries_compile(run_kernel, monkeypatch, caplog):
    run_kernel()
    open_path = Path.open

    def open_read_only(path, mode="r", *arguments, **keywords):  # chmod would not stop root.
        if "w" in mode:
            raise OSError(errno.EROFS, "Read-only file system")
        return open_path(path, mode, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", open_read_only)
    assert run_kernel() == (11, False)
    assert "NUMBA_CACHE_DIR" not in caplog.text
    assert run_kernel(0.5) == (1.5, True)
    assert caplog.text.count("NUMBA_CACHE_DIR") == 1


def test_the_cache_works_on_a_file_system_without_locks(run_kernel, monkeypatch):
    monkeypatch.setattr(fcntl, "lockf", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    assert run_kernel() == (11, True)
    assert run_kernel() == (11, False)


def test_a_closure_cannot_be_cached():
    offset = 1
    with pytest.raises(TypeError, match="closure"):
        jit_cached(lambda x: x + offset)


def test_the_backward_kernels_cache_key_covers_the_exact_package():
    paths = jit_cache.find_source_files(sites.__name__, Path(sites.__file__))
    assert "exact" in {path.parent.name for path in paths}
