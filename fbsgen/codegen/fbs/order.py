"""Orders in which to declare types, as a name's meaning depends on what precedes it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from fbsgen import ir
from fbsgen.frontend.scope import outward

Type = ir.Enum | ir.Table | ir.Struct
# By full name: the types that must be declared before that one.
Earlier = Mapping[str, Sequence[str]]


def orders(types: Sequence[Type]) -> Iterator[list[Type]]:
    """Two orders to try.

    The first moves a type only where another needs it declared. The second also
    moves types whose names could be mistaken for each other.
    """
    by_name = {item.full_name: item for item in types}
    earlier = {name: list(_prerequisites(item)) for name, item in by_name.items()}
    yield [by_name[name] for name in _sorted(earlier)]
    for first, second in _clashes(by_name):
        earlier[second].append(first)
    yield [by_name[name] for name in _sorted(earlier)]


def _prerequisites(item: Type) -> Iterator[str]:
    for field in item.fields if isinstance(item, ir.Compound) else ():
        element = field.element
        if isinstance(element, ir.EnumRef | ir.UnionRef) or (
            isinstance(element, ir.StructRef) and _needs_layout(field, item)
        ):
            yield element.name


def _needs_layout(field: ir.Field, owner: Type) -> bool:
    """Whether the field can be checked only once the struct it holds is declared."""
    if isinstance(owner, ir.Struct) or field.width is not ir.Width.NARROW:
        return True
    return field.key or "native_inline" in field.attributes


def _clashes(by_name: Mapping[str, Type]) -> Iterator[tuple[str, str]]:
    """Pairs of types that are only safe in this order."""
    users, namesakes = defaultdict(list), defaultdict(list)
    for name, item in by_name.items():
        namesakes[item.name].append(name)
        for used in dict.fromkeys(_used(item)):
            users[used].append(name)
            # A type in an inner namespace would hide the one that is meant.
            for hiding in outward(item.namespace, used):
                if hiding != used and hiding in by_name:
                    yield name, hiding
    for name, item in by_name.items():
        # A name that is used early goes to the next type so called, in any namespace.
        if not item.namespace and users[name]:
            yield from ((name, other) for other in namesakes[name] if other != name)
        for field in item.fields if isinstance(item, ir.Compound) else ():
            # A field cannot have the name of a table or struct that is known by then.
            for visible in outward(item.namespace, field.name):
                if isinstance(by_name.get(visible), ir.Compound):
                    yield name, visible
            yield from ((name, user) for user in users[field.name] if user != name)


def _used(item: Type) -> Iterator[str]:
    if isinstance(item, ir.Enum):
        types: list[ir.Element | None] = [member.type for member in item.members]
    else:
        types = [field.element for field in item.fields]
        types += [field.nested_root for field in item.fields]
    return (type_.name for type_ in types if isinstance(type_, ir.Ref))


def _sorted(earlier: Earlier) -> Iterator[str]:
    """Depth first, so that a name moves only when it must. A cycle is cut anywhere."""
    seen: set[str] = set()
    stack = [("", iter(earlier))]
    while stack:
        name = next((name for name in stack[-1][1] if name not in seen), None)
        if name is not None:
            seen.add(name)
            stack.append((name, iter(earlier[name])))
        elif done := stack.pop()[0]:
            yield done
