"""The one form of a path to a value, for errors and reports alike."""

from typing import TypeAlias

# A step is a field's name or an element's index. The first may be the root's name.
Step: TypeAlias = str | int
Path: TypeAlias = tuple[Step, ...]


def path_text(path: Path) -> str:
    """Spell `("Monster", "weapons", 1)` as `Monster.weapons[1]`."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    return "".join(steps).removeprefix(".")
