"""Flags keep the bits that their schema does not list."""

import pytest
from helpers import flag_checks


def test_unlisted_bits_survive_every_operator(load):
    module = load(flag_checks.SCHEMA)
    for name in flag_checks.TYPES:
        flag_checks.check(module, name)


def test_a_number_that_does_not_fit_is_not_cut_down(load):
    m = load("enum Perm : ubyte (bit_flags) { Read } table File { perm:Perm; }")
    for value in (m.Perm.Read | 256, m.Perm(-257)):
        with pytest.raises(ValueError, match=r"File\.perm.*does not fit"):
            m.FileT(perm=value).to_bytes()
    with pytest.raises(ValueError, match="not a valid Perm"):
        m.Perm("Read")
