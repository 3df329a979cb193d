"""What bounds one verification.

A small buffer can point at one string or vector a great many times. So every visit
is charged to a budget, which bounds the work of `verify`, `unpack` and `to_json`.
"""

from ..errors import VerificationError

VISIT_COST = 16
# A byte of a vector or struct can become an object, where a byte of text stays one.
BYTE_COST = 8
BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20


class Limits:
    """The settings, and what is left to spend. Nested buffers share one."""

    def __init__(
        self,
        check_identifier: bool,
        check_alignment: bool,
        max_depth: int,
        max_tables: int,
    ) -> None:
        self.check_identifier = check_identifier
        self.check_alignment = check_alignment
        self.max_depth = max_depth
        self.max_tables = self.tables_left = max_tables
        self.budget = _BASE_BUDGET + _BUDGET_PER_TABLE * max_tables

    def charge(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise VerificationError(
                "the buffer refers to the same data so often that it would expand"
                " past the limit; a larger max_tables allows more"
            )
