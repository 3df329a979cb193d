# Every target makes the virtual environment that it needs.
PYTHON ?= python3
EXTRAS ?= test
BIN := .venv/bin
INSTALLED := .venv/installed-$(EXTRAS)
CONDA := micromamba create --yes --quiet --channel conda-forge --prefix

.PHONY: demo quick test lint format generate bench flatc environments clean

demo: generate
	$(BIN)/python -m examples.monster

generate: $(INSTALLED)
	$(BIN)/fbsgen generate

quick: $(INSTALLED)
	$(BIN)/pytest -q -n auto --dist loadfile -m "not slow"

test: $(INSTALLED)
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet --diff .
	$(BIN)/mypy --strict fbsgen generated examples benchmarks

format: $(INSTALLED)
	$(BIN)/ruff check --quiet --fix .
	$(BIN)/black --quiet .

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[$(EXTRAS)]"
	touch $@

# The targets below need micromamba. The tests skip what they have not made.

bench: $(INSTALLED) $(if $(FLATC),,flatc)
	$(BIN)/pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks $(BENCH_FLAGS)

flatc: .tools/flatc

.tools/flatc:
	$(CONDA) $(CURDIR)/$@ flatbuffers=25.12.19

# Generated code must run on the oldest and the newest Python.
environments: .tools/python-oldest .tools/python-newest

.tools/python-oldest:
	$(CONDA) $(CURDIR)/$@ python=3.10 pip

.tools/python-newest:
	$(CONDA) $(CURDIR)/$@ python pip

clean:
	rm -rf .venv .tools build dist *.egg-info
