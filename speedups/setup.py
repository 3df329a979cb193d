"""Compiles the engine. Cython's output goes to the build folder, never beside it."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCES = Path("src", "fbsgen_speedups")

native = Extension(
    "fbsgen_speedups._native",
    [str(SOURCES / "_native.pyx")],
    include_dirs=[str(SOURCES)],
    depends=[str(path) for path in sorted(SOURCES.glob("*.h"))],
    language="c++",
)
setup(ext_modules=cythonize([native], build_dir="build"))
