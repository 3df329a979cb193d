"""Works out how deep a table's required fields force its objects to nest.

A table's *height* is the fewest levels of tables that a valid object of it has. It is
infinite if there is no such object, as when a table requires a field of its own type.
"""

import math
from collections.abc import Mapping
from typing import Any

from fbsgen.testing.kinds import is_table, is_vector


def held_types(field: Any) -> list[Any]:
    """The types that a field's value, or an element of it, may have."""
    if field.tag_field:
        return list(field.union.members.values())
    return [field.nested or field.element]


def is_list(field: Any) -> bool:
    """Whether a field is a vector of its held types, and so may have none of them."""
    return is_vector(field) and not field.nested


def heights_from(root: Any) -> Mapping[Any, float]:
    """The height of each table that a table or a struct can lead to."""
    heights: dict[Any, float] = {}
    waiting = [root]
    while waiting:
        table = waiting.pop()
        if is_table(table) and table not in heights:
            heights[table] = math.inf
            waiting += (held for field in table.fields for held in held_types(field))

    def least_height(field: Any) -> float:
        options = (heights.get(held, 0) for held in held_types(field))
        return min(options, default=math.inf)

    # A height can only fall, so this ends. Children mostly come before their parents.
    is_settled = False
    while not is_settled:
        is_settled = True
        for table in reversed(heights):
            needed = (f for f in table.fields if f.required and not is_list(f))
            height = 1 + max(map(least_height, needed), default=0)
            if height < heights[table]:
                heights[table], is_settled = height, False
    return heights
