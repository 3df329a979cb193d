"""The one place that picks an engine."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .deferred import Deferred
from .descriptors import FORMAT
from .wire import builder as wire

if TYPE_CHECKING:
    from .protocols import Engine, PythonEngine
    from .pure import readers as pure_readers


def _python_engine() -> PythonEngine:
    from .pure import engine

    return engine


def _chosen_engine() -> Engine:
    wanted = os.environ.get("FBSGEN_ENGINE")
    if wanted == "python":
        return _python_engine()
    if wanted and wanted != "native":
        raise ImportError(f"FBSGEN_ENGINE is {wanted!r}, not 'native' or 'python'")
    # Most programs never need the Python engine, so it is only loaded when one does.
    fallback = Deferred(_python_engine, SHARES_VTABLES=wire.SHARES_VTABLES)
    try:
        import fbsgen_speedups  # type: ignore[import-not-found, unused-ignore]

        native: Engine = fbsgen_speedups.engine_for(FORMAT, fallback)
    except ImportError as error:
        if wanted:
            problem = "FBSGEN_ENGINE is 'native', but fbsgen-speedups cannot be used"
            raise ImportError(f"{problem}: {error}") from error
        return _python_engine()
    return native


engine = _chosen_engine()
ENGINE = engine.NAME

# A type checker needs to see the classes themselves to follow their subclasses.
if TYPE_CHECKING:
    ReaderBase = pure_readers.ReaderBase
    VectorBase = pure_readers.VectorBase
else:
    ReaderBase, VectorBase = engine.ReaderBase, engine.VectorBase
