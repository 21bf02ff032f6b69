"""The disk cache of compiled kernels.

numba's own cache key is the kernel's file alone, so it misses an edit to a function or constant
in another module. Here the cache directory is named after the kernel's module and every module of
its package that it imports, directly or not. The cache is only an optimisation: an entry that is
damaged, or that cannot be written, costs a compilation and never fails a run.

This uses numba's internals, so pyproject.toml caps its version.
"""

import ast
import fcntl
import gc
import hashlib
import logging
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from platformdirs import user_cache_path


def enable_cache(dispatcher: Any) -> Any:
    """Give a numba dispatcher this cache, and return it."""
    if dispatcher.py_func.__closure__:
        raise TypeError(f"{dispatcher.__name__} is a closure, whose variables the cache key omits.")
    dispatcher._cache = kernel_cache = _KernelCache(dispatcher.py_func)
    load_or_compile = dispatcher.compile

    def compile_with_lock(signature: Any) -> Any:
        with global_compiler_lock, _lock_directory(kernel_cache.directory), _pause_collector():
            return load_or_compile(signature)

    dispatcher.compile = compile_with_lock
    return dispatcher


def get_cache_root() -> Path:
    """Return NUMBA_CACHE_DIR, or else popmc's directory in the user's cache."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("popmc")).absolute()


def find_source_files(module_name: str, path: Path) -> list[Path]:
    """Return a module's file and those of the modules in its package that it depends on."""
    package_parent = path.parents[module_name.count(".") + (path.name == "__init__.py")]
    package_prefix, paths = module_name.partition(".")[0] + ".", [path]
    for source_path in paths:  # Grows during the iteration.
        for name in _list_imports(source_path):
            base = package_parent.joinpath(*name.split("."))
            for candidate in (base.with_suffix(".py"), base / "__init__.py"):
                if (
                    name.startswith(package_prefix)
                    and candidate not in paths
                    and candidate.exists()
                ):
                    paths.append(candidate)
    return paths


class _KernelCache(NullCache):
    """A file per signature and processor. zlib's checksum detects a partial or damaged file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__qualname__
        self.directory = _get_module_directory(function.__module__, function.__code__.co_filename)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # `context.refresh` would import what only compiling needs.
        try:
            payload = pickle.loads(zlib.decompress(self._get_path(signature, context).read_bytes()))
        except (OSError, zlib.error, ImportError, AttributeError):
            _warn_once("Compiling for this machine: once only, a minute or two.")
            return None
        return CompileResult._rebuild(context, *payload)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # Their addresses hold in this process only.
            return
        content = zlib.compress(serialize.dumps(compiled._reduce()), level=1)
        try:
            self._get_path(signature, compiled.target_context).write_bytes(content)
        except OSError:
            _warn_once(
                f"Cannot write to {self.directory.parent}, so every run compiles. "
                "Set NUMBA_CACHE_DIR to a writable directory."
            )

    def _get_path(self, signature: Any, context: Any) -> Path:
        argument_types, _ = sigutils.normalize_signature(signature)
        key = [*map(str, argument_types), *context.codegen().magic_tuple()]
        return self.directory / f"{self.name}-{_compute_digest(repr(key).encode())}.nbc"


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Let one process compile while others wait, if the file system can create and lock a file.

    lockf, unlike flock, is re-entrant within a process, as a kernel that calls another needs.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            fcntl.lockf(stack.enter_context((directory / "lock").open("w")), fcntl.LOCK_EX)
        yield


@contextmanager
def _pause_collector() -> Iterator[None]:
    """The compiler's many objects make garbage collection a quarter of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _list_imports(path: Path) -> list[str]:
    """Return the dotted names that a file imports at its top level; some are not modules."""
    names = []
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    return names


@cache
def _get_module_directory(module_name: str, filename: str) -> Path:
    versions = f"{numba.__version__} {sys.implementation.cache_tag}".encode()
    sources = [path.read_bytes() for path in find_source_files(module_name, Path(filename))]
    return get_cache_root() / f"{module_name}-{_compute_digest(versions, *sources)}"


def _compute_digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@cache
def _warn_once(message: str) -> None:
    logging.getLogger("popmc").warning(message)
