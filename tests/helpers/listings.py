"""Reads what `fbsgen inspect` prints."""

import re

_RANGE = re.compile(r"^ *(\d+) +(\d+)  [0-9a-f …]{24}  (\S+(?: read\))?) *(.*)$")


def ranges(listing):
    """The start, size, field and value of each line."""
    found = filter(None, map(_RANGE.match, listing.splitlines()))
    return [(int(m[1]), int(m[2]), m[3], m[4]) for m in found]


def check_tiling(listing, size):
    end = 0
    for start, length, *_ in ranges(listing):
        assert start == end and length > 0
        end += length
    assert end == size


def faults(listing):
    return [line for line in listing.splitlines() if line.startswith("!!")]
