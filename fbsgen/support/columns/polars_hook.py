"""Makes `polars.DataFrame(vector)` use the Arrow interface.

polars looks for that interface only on what is not a Sequence, so it would make one
column of readers. It has no public way to choose otherwise, but a private dispatcher
picks a function by the class of a sequence's first element, and we register with that.
If a version of polars lacks the dispatcher, nothing is registered.

Before all that, polars tests the sequence for truth, and makes a frame with no columns
if it is false. So an empty vector is true for that one test, and for no other.
"""

import sys
from types import CodeType
from typing import Any

from ..engine import ReaderBase, VectorBase
from .arrow import pa


def register() -> CodeType | None:
    """Return the code of polars that tests for truth, or None if there is no hook."""
    module: Any = sys.modules.get("polars._utils.construction.dataframe")
    dispatcher = getattr(module, "_sequence_to_pydf_dispatcher", None)
    usual = getattr(module, "_sequence_of_elements_to_pydf", None)
    if dispatcher is None or usual is None:
        return None

    def construct(first: Any, data: Any, schema: Any, **options: Any) -> Any:
        if not (isinstance(data, VectorBase) and hasattr(data, "__arrow_c_stream__")):
            return usual(first, data=data, schema=schema, **options)
        kept = {n: options[n] for n in ("schema_overrides", "strict") if n in options}
        frame = sys.modules["polars"].DataFrame(pa.table(data), schema, **kept)
        return frame._df

    dispatcher.register(ReaderBase, construct)
    # polars takes None for the first element of an empty sequence.
    dispatcher.register(type(None), construct)
    getattr(module, "_resolved_sequence_handlers", {}).clear()
    return getattr(getattr(module, "sequence_to_pydf", None), "__code__", None)
