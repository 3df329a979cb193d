# Every target makes the virtual environment that it needs.
PYTHON ?= python3
EXTRAS ?= test
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= verify reads json
BIN := .venv/bin
INSTALLED := .venv/installed-$(EXTRAS)
NATIVE := .venv/installed-speedups
NATIVE_SOURCES := $(wildcard speedups/*.* speedups/src/fbsgen_speedups/*.*)
PYTEST := $(BIN)/pytest -q -n auto --dist loadfile
CONDA := micromamba create --yes --quiet --channel conda-forge --prefix

.PHONY: demo generate native quick test other-pythons sanitize fuzz lint format bench flatc nvim environments clean

demo: generate native
	$(BIN)/python -m examples.monster

generate: $(INSTALLED)
	$(BIN)/fbsgen generate
	$(BIN)/fbsgen generate fbsgen/reflection/reflection.fbs -o build/reflection
	cp build/reflection/reflection.py fbsgen/reflection/

native: $(INSTALLED) $(NATIVE)

quick: native
	$(PYTEST) -m "not slow"

test: native
	$(PYTEST) $(TEST_FLAGS)

# Installs the native engine on each Python of `environments`, and runs its tests there.
other-pythons: native environments
	$(PYTEST) --dist loadgroup tests/integration/test_speedups_installed.py

# Needs GCC on Linux. Python's own allocator would hide overflows, and it leaks by design.
# pytest must leave stderr alone, or a report is lost with the process.
sanitize: build/sanitized native
	LD_PRELOAD=$$($(CXX) -print-file-name=libasan.so) PYTHONMALLOC=malloc \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=16 \
	PYTHONPATH=$(CURDIR)/$< FBSGEN_ENGINE=native \
	$(PYTEST) --capture=sys $(or $(TEST_FLAGS),tests/runtime tests/native -k "native or not any_engine")

# Needs clang on Linux.
fuzz: $(INSTALLED)
	$(BIN)/pip install --quiet --editable ".[fuzz]"
	tests/fuzz/fuzz.sh $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet --diff .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict fbsgen generated examples benchmarks runtime speedups/src speedups/check_protocol.py
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/cython-lint speedups/src/fbsgen_speedups/*.pyx

format: $(INSTALLED)
	$(BIN)/ruff check --quiet --fix .
	$(BIN)/black --quiet .

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

# The older build goes first, so that a failure never leaves it in use.
$(NATIVE): $(NATIVE_SOURCES) | $(INSTALLED)
	@$(BIN)/pip uninstall --quiet --quiet --yes fbsgen-speedups
	@if ! command -v $(firstword $(CXX)) >/dev/null; then \
		echo "No C++ compiler ($(CXX)): carrying on with the Python engine."; \
	elif echo "Building the native engine." && \
		$(BIN)/pip install --no-deps ./speedups >$@.log 2>&1; then \
		touch $@; \
	else \
		echo "The build failed (see $@.log): carrying on with the Python engine."; \
	fi

build/sanitized: $(NATIVE_SOURCES) | $(INSTALLED)
	rm -rf $@
	CXXFLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all" \
	LDFLAGS=-fsanitize=address,undefined \
	$(BIN)/pip install --quiet --no-deps --target $@ ./speedups

# The targets below need micromamba. The tests skip what they have not made.

bench: native $(if $(FLATC),,flatc)
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(BENCH_FLAGS)

flatc: .tools/flatc

.tools/flatc:
	$(CONDA) $(CURDIR)/$@ flatbuffers=25.12.19

nvim: .tools/nvim

.tools/nvim:
	$(CONDA) $(CURDIR)/$@ "nvim>=0.11"

# Generated code must run on the oldest, the newest and a free-threaded Python.
environments: .tools/python-oldest .tools/python-newest .tools/python-free-threaded

.tools/python-oldest:
	$(CONDA) $(CURDIR)/$@ python=3.10 pip

.tools/python-newest:
	$(CONDA) $(CURDIR)/$@ python pip

.tools/python-free-threaded:
	$(CONDA) $(CURDIR)/$@ python-freethreading pip

clean:
	rm -rf .venv .tools build dist *.egg-info speedups/build speedups/src/*.egg-info
