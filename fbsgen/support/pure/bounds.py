"""The bound on how far a buffer may expand, by pointing at the same data many times.

Each visit to a part has a cost, which docs/reference/verifying.md lists, and a buffer
has a budget that grows with its size.
"""

from ..errors import VerificationError

# A byte of text costs 1. A byte of a vector or a struct costs more, because unpacking
# can turn it into a whole Python object.
VISIT_COST, BYTE_COST = 16, 8

_BUDGET_PER_BYTE = 32
_BUDGET_PER_TABLE = 64
_BASE_BUDGET = 2**20


def budget_for(size: int, max_tables: int) -> int:
    return _BASE_BUDGET + _BUDGET_PER_BYTE * size + _BUDGET_PER_TABLE * max_tables


class Tally:
    """What a walk may still spend. Nested buffers share the tally of the outermost.

    `left` is how many more tables it may visit or, in a flexbuffer, how many vectors.
    """

    def __init__(self, left: int, budget: int, max_depth: int) -> None:
        self.left, self.budget, self.max_depth = left, budget, max_depth
        # The rest belongs to `Memo`. These are the totals of the parts that passed.
        self.known: dict[object, tuple[int, ...]] = {}
        # How deep the part being visited goes, and the bytes that it spans.
        self.deepest = self.low = self.high = 0

    def charge(self, cost: int) -> None:
        self.budget -= cost
        if self.budget < 0:
            raise VerificationError(
                "the buffer refers to the same data so often that it would expand"
                " past the limit; a larger max_tables allows more",
                code="max_tables",
            )
