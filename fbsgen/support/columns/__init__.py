"""Vectors of tables and structs as NumPy and Arrow columns."""
