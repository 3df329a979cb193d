"""A native engine for the packages that fbsgen generates, which find it themselves."""

import sys
from typing import Any

__version__ = "0.3.0"

# The `FORMAT` of the `fbs_support` that this engine was written for. It covers the
# descriptors and both protocols, so no other support can use this engine.
FORMAT = 3


def engine_for(descriptor_format: int, python_engine: object) -> Any:
    """The engine for one copy of `fbs_support`; ImportError if there can be none."""
    if descriptor_format != FORMAT or sys.byteorder != "little":
        raise ImportError(
            f"fbsgen-speedups {__version__} does not know descriptors of format"
            f" {descriptor_format}: install the version that matches fbsgen's"
        )
    from ._native import Engine

    return Engine(python_engine)
