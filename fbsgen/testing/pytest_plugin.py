"""Makes pytest show `differences` under a failed `==` of objects or readers.

pytest loads this module wherever fbsgen is installed, so it must stay quick to import.
"""

from fbsgen.testing import differences
from fbsgen.testing.kinds import is_generated


def pytest_assertrepr_compare(op: str, left: object, right: object) -> list[str] | None:
    if op != "==" or not (is_generated(type(left)) and is_generated(type(right))):
        return None
    try:
        lines = differences(left, right)
    except Exception:  # noqa: BLE001
        # An error raised here would take the place of the test's own failure.
        return None
    summary = f"{type(left).__name__}(...) == {type(right).__name__}(...)"
    return [summary, *lines] if lines else None
