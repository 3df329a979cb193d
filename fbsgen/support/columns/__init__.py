"""Vectors of tables and structs as NumPy columns."""
