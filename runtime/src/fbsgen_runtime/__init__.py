"""Lends its `fbs_support` to packages generated with `--support fbsgen_runtime`."""
