# cython: language_level=3, freethreading_compatible=True, auto_pickle=False
# cython: binding=False, boundscheck=False, wraparound=False, cdivision=True
# cython: infer_types=True
"""The native engine. Each included file has one job, and uses only those above it.

The engine words no errors. Where input is faulty or unusual it raises one of
`GIVE_UP`, having changed nothing, and the call is made again on the Python engine.
"""

include "platform.pyx"
include "scalars.pyx"
include "plans.pyx"
include "constructors.pyx"
include "source.pyx"
include "keys.pyx"
include "unpack.pyx"
include "readers.pyx"
include "vectors.pyx"
include "writer.pyx"
include "inline.pyx"
include "pack.pyx"
include "unions.pyx"
include "steps.pyx"
include "codecs.pyx"
include "engine.pyx"
