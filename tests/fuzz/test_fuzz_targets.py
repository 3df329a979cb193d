"""Keeps the fuzzers' targets working between runs of `make fuzz`."""

import random

import pytest
from helpers.observations import corrupted
from targets import TARGETS, valid_inputs


@pytest.mark.slow
@pytest.mark.parametrize("name", TARGETS)
def test_a_target_takes_its_first_inputs_and_refuses_some_changed_ones(name):
    rng, target, inputs = random.Random(0), TARGETS[name], list(valid_inputs(name))
    assert {target(data)[0] for data in inputs} == {"returned"}
    changed = [data[:2] + corrupted(rng, data[2:]) for data in inputs]
    assert {target(data)[0] for data in changed} - {"returned"}
