"""Gives `reflection.py` the tool's own support, in place of a copy."""

from fbsgen.support import module_api

__all__ = ["module_api"]
