#!/bin/sh
# Builds the native engine with clang's coverage and sanitizers, and fuzzes it.
# Usage, from the repository's root: fuzz.sh SECONDS TARGET...
set -eu
python=.venv/bin/python
sources=speedups/src/fbsgen_speedups
out=build/fuzz

mkdir -p $out/fbsgen_speedups
cp $sources/*.py $out/fbsgen_speedups
$python -m cython --cplus $sources/_native.pyx -o $out/native.cpp
headers=$($python -c 'import sysconfig; print(sysconfig.get_path("include"))')
clang++ -std=c++17 -shared -fPIC -O0 -gline-tables-only -I$sources -I"$headers" \
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=vptr,function \
    -fno-sanitize-recover=all $out/native.cpp -o $out/fbsgen_speedups/_native.so

runtime=$($python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so
# CPython never frees some memory, and its own allocator would hide overruns.
export ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16
LD_PRELOAD=$runtime PYTHONMALLOC=malloc PYTHONPATH=$out:tests \
    exec $python tests/fuzz/run.py $out "$@"
