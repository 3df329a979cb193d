"""Packages on both engines, generated once for all the tests that compare them."""

import functools
import random
import tempfile

from helpers.engines import Engines
from helpers.random_schemas import RandomSchema
from helpers.tools import REPOSITORY

EVERY_KIND = REPOSITORY / "tests" / "data" / "every-kind"
EVERY_KIND_JSON = (EVERY_KIND / "value.json").read_text(encoding="utf-8")

_scratch = tempfile.TemporaryDirectory()


def _engines_of(text):
    return Engines.of_text(text, tempfile.mkdtemp(dir=_scratch.name))


@functools.cache
def every_kind():
    return _engines_of((EVERY_KIND / "main.fbs").read_text(encoding="utf-8"))


@functools.cache
def random_schema(seed):
    """One in four has 64-bit offsets."""
    schema = RandomSchema(random.Random(seed), "n", offset64=seed % 4 == 3)
    return _engines_of(schema.text)


@functools.cache
def full_buffer():
    """A root of the schema with every kind of field, all of them set."""
    return every_kind().python.main.RootT.from_json(EVERY_KIND_JSON).to_bytes()


def full_root(package):
    return package.main.RootT.from_bytes(full_buffer())


def builder_state(builder):
    """What the runtime's own calls would go on from."""
    written = bytes(builder.Bytes[builder.head :])
    flags = builder.nested, builder.finished, builder.current_vtable
    return written, builder.minalign, flags, builder.sharedStrings or {}
