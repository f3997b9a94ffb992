"""Compiles each kernel as one unit.

numba optimises every function and makes machine code of it, and then does both again within each
caller. Here a kernel's pieces stay as plain IR until the kernel that Python calls links them.
"""

import gc
from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class _Piece(codegen.JITCodeLibrary):
    @property
    def codegen(self) -> Any:
        """For numba to register a piece's Python environment with, which none of them uses."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self.finalize()
        return 0


class _Kernel(codegen.JITCodeLibrary):
    _optimize_functions = _Piece._optimize_functions

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for inner in library._linking_libraries if isinstance(library, _Piece) else ():
                self.add_linking_library(inner)

    def finalize(self) -> None:
        # Linking takes only what is already called for, so callers must come before their callees.
        self._linking_libraries.sort(key=_depth, reverse=True)
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Inline and drop reference counts first, since those would stop the vectoriser."""
        for level in (1, 3):
            options = binding.create_pipeline_tuning_options(speed_level=level)
            options.loop_vectorization, options.loop_unrolling = level > 1, False
            builder = binding.create_pass_builder(self._codegen._tm, options)
            passes = builder.getModulePassManager()
            passes.add_refprune_pass()
            passes.run(self._final_module, builder)


def _depth(library: Any) -> int:
    is_piece = isinstance(library, _Piece)
    return 1 + max(map(_depth, library._linking_libraries), default=0) if is_piece else 0


def _compiler(kind: type) -> type:
    class Compiler(compiler.Compiler):
        def compile_extra(self, function: Any) -> Any:
            self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
            self.state.library.enable_object_caching()
            was_collecting = gc.isenabled()
            gc.disable()  # searching numba's millions of objects would take a tenth of the time
            try:
                return super().compile_extra(function)
            finally:
                if was_collecting:
                    gc.enable()

    return Compiler


PIECE, KERNEL = _compiler(_Piece), _compiler(_Kernel)
