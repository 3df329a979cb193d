"""Compiles the two versions of the schemas that `breaking` compares."""
