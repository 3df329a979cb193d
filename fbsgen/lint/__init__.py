"""Finds hazards in schemas that compile. Internal; `checking.py` is the way in."""
