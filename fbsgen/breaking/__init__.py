"""Finds the changes between two versions of a schema that break something. Internal."""
