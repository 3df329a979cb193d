"""Compiles the engine. Cython's output goes to the build folder, never beside it."""

import os
import shlex
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

SOURCES = Path("src", "fbsgen_speedups")

MSVC_FLAGS = ["/std:c++17", "/Zc:__cplusplus", "/O2", "/bigobj"]
GCC_AND_CLANG_FLAGS = [
    "-std=c++17",
    "-O2",
    "-g0",
    "-DNDEBUG",
    "-fwrapv",
    "-fvisibility=hidden",
]


class BuildEngine(build_ext):
    def build_extension(self, extension):
        (translated,) = cythonize([extension], build_dir=self.build_temp, force=True)
        extension.sources = translated.sources
        if self.compiler.compiler_type == "msvc":
            extension.extra_compile_args = MSVC_FLAGS
        else:
            # The last flag wins, and that should be the user's.
            chosen = shlex.split(os.environ.get("CXXFLAGS", ""))
            extension.extra_compile_args = [*GCC_AND_CLANG_FLAGS, *chosen]
        super().build_extension(extension)


native = Extension(
    "fbsgen_speedups._native",
    [str(SOURCES / "_native.pyx")],
    include_dirs=[str(SOURCES)],
    language="c++",
)
setup(
    ext_modules=[native],
    cmdclass={"build_ext": BuildEngine},
    # What an earlier build left may have been made with other flags.
    options={"build_ext": {"force": True}},
)
