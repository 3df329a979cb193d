"""Gives `reflection.py` the tool's own support, in place of a copy."""

from fbsgen.support import format2

__all__ = ["format2"]
