"""A numba pipeline for functions that are only ever linked into a kernel.

numba optimises each function together with everything that it calls, and generates machine code for
the result, so code at depth d of the call tree is compiled d times. Here only the kernel is.

This uses numba's internals, so pyproject.toml caps its version.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LinkOnlyCompiler(Compiler):
    """Lowers a function to LLVM IR, and stops there."""

    def __init__(self, typing_context: Any, target_context: Any, _: Any, *arguments: Any) -> None:
        library = _LinkOnlyLibrary(target_context.codegen(), "link only")
        super().__init__(typing_context, target_context, library, *arguments)


class KernelCompiler(Compiler):
    """Makes the linked functions private, so that LLVM removes the arguments that they ignore."""

    def __init__(self, typing_context: Any, target_context: Any, _: Any, *arguments: Any) -> None:
        library = _KernelLibrary(target_context.codegen(), "kernel")
        library.enable_object_caching()
        super().__init__(typing_context, target_context, library, *arguments)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._optimize_final_module()


class _LinkOnlyLibrary(JITCodeLibrary):
    @property
    def codegen(self) -> "_LinkOnlyLibrary":
        """numba uses this only to call `set_env`."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        """Do nothing: there is no machine code to bind to Python."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
