"""Finds what each field or member of an old type has become."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from fbsgen import ir

Part = TypeVar("Part", ir.Field, ir.Member)


def folded(name: str) -> str:
    """Names that differ only in case or underscores are one name."""
    return name.replace("_", "").lower()


def match_by_name(old: Sequence[Part], new: Sequence[Part]) -> dict[str, Part]:
    """The new field or member for each old name. An exact name beats a similar one."""
    keys: tuple[Callable[[Part], Hashable], ...] = (
        lambda part: part.name,
        lambda part: (folded(part.name), _number(part)),
        lambda part: folded(part.name),
    )
    matches: dict[str, Part] = {}
    for key in keys:
        taken = {part.name for part in matches.values()}
        free = {key(part): part for part in reversed(new) if part.name not in taken}
        for part in old:
            if part.name not in matches and key(part) in free:
                matches[part.name] = free.pop(key(part))
    return matches


def _number(part: ir.Field | ir.Member) -> int:
    return part.id if isinstance(part, ir.Field) else part.value
