"""Has mypy check the native engine's stub against the protocol that the support uses.

The support does not make this check itself, as it would then fail in the checked-in
code of a user who has another version of the engine installed.
"""

from fbsgen_speedups import _native

from fbsgen.support.protocols import Engine


def as_protocol(engine: _native.Engine) -> Engine:
    return engine
