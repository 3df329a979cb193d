# Builds the three distributions and keeps them as artifacts. It publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  pull_request:
    paths:
      - .github/workflows/wheels.yml
      - runtime/**
      - speedups/pyproject.toml
      - speedups/setup.py
      - speedups/smoke_test.py
  workflow_dispatch:

permissions:
  contents: read

jobs:
  native-wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install "cibuildwheel~=4.4"
      # speedups/pyproject.toml says which wheels are built, and how each is tested.
      - run: python -m cibuildwheel speedups --output-dir wheelhouse
      - uses: actions/upload-artifact@v7
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl
          if-no-files-found: error

  sdists-and-pure-wheels:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install build
      - run: python -m build --outdir dist .
      - run: python -m build --outdir dist runtime
      - run: python -m build --sdist --outdir dist speedups
      - uses: actions/upload-artifact@v7
        with:
          name: sdists-and-pure-wheels
          path: dist/*
          if-no-files-found: error
