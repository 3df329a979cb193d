"""Seeded objects from `fbsgen.testing.objects`, for tests that run their own loop."""

import functools

import hypothesis

from fbsgen.testing import objects

# Hypothesis reads no more than this for one example.
_MOST_BYTES = 8192
_RUN = 12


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


def _random_bytes(rng):
    """Runs of 0x00 and 0xFF give the extremes, which even noise would never hit."""
    noise = [rng.randbytes(_RUN) for _ in range(_MOST_BYTES // _RUN)]
    extremes = [bytes(_RUN), b"\xff" * _RUN]
    return b"".join(rng.choice(extremes) if rng.random() < 0.2 else n for n in noise)


def random_object(rng, package, ref=None):
    """An object of a `Generated` package's root type, or of the table `ref`."""
    draw = _drawer(package.cls(ref or package.root, "T"))
    for _ in range(100):
        if (obj := draw(_random_bytes(rng))) is not None:
            return obj
    raise AssertionError("Hypothesis made no object of the random bytes")
