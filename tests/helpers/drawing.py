"""Seeded objects from `fbsgen.testing.objects`, for tests that run their own loop."""

import functools

import hypothesis

from fbsgen.testing import objects

# Hypothesis reads no more than this for one example.
_MOST_BYTES = 8192


@functools.cache
def _drawer(cls):
    """A function from random bytes to an object, or to None if they give none.

    Hypothesis's own search takes constants from whichever modules are imported, so even
    with a seed, its examples would depend on the tests that ran before.
    """
    drawn = []

    @hypothesis.settings(database=None, deadline=None)
    @hypothesis.given(objects(cls))
    def keep(obj):
        drawn.append(obj)

    def draw(data):
        keep.hypothesis.fuzz_one_input(data)
        return drawn.pop() if drawn else None

    return draw


def random_object(rng, package, ref=None):
    """An object of a `Generated` package's root type, or of the table `ref`."""
    draw = _drawer(package.cls(ref or package.root, "T"))
    for _ in range(100):
        if (obj := draw(rng.randbytes(_MOST_BYTES))) is not None:
            return obj
    raise AssertionError("Hypothesis made no object of the random bytes")
