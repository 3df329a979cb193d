"""Seeded random values in flatc's JSON form, and three ways to write them.

They come from the IR, so they can judge the descriptors, and they include enum numbers
that no member names. A test that needs only valid objects uses `drawing.py`, unless
it is in `tests/native`, which also runs on Pythons that have no Hypothesis installed.
"""

import math

import flatbuffers

from fbsgen import ir
from helpers.values import enum_json, key_of, live_fields

_TEXTS = ["", "a", "abc", "four", "Grüße", "世界 😀", 'q"\\\n', "x" * 70]


def random_record(rng, package, ref, depth=0):
    data = {}
    for _, field in live_fields(package, ref):
        element = field.nested_root or field.element
        needed = isinstance(ref, ir.StructRef) or field.required or field.key
        recursive = isinstance(element, ir.TableRef | ir.UnionRef)
        if not needed and (rng.random() < 0.3 or (recursive and depth > 1)):
            continue
        count = None
        if field.is_sequence and not field.nested_root:
            count = rng.randrange(4)
            if field.is_array:
                count = field.length
        if field.union:
            members = package.schema.enum(field.union).members[1:]
            chosen = rng.choices(members, k=1 if count is None else count)
            names = [member.name for member in chosen]
            data[f"{field.name}_type"] = names[0] if count is None else names
            types = [member.type for member in chosen]
        else:
            types = [element] * (1 if count is None else count)
        values = [_random(rng, package, type_, depth) for type_ in types]
        if field.is_vector and isinstance(element, ir.TableRef | ir.StructRef):
            values = _in_key_order(package, element, values)
        data[field.name] = values[0] if count is None else values
    return data


def _in_key_order(package, ref, values):
    """Without repeats, as flatc's sort is not stable."""
    if not any(field.key for _, field in live_fields(package, ref)):
        return values
    by_key = {tuple(key_of(package, ref, value)): value for value in values}
    return [by_key[key] for key in sorted(by_key)]


def _random(rng, package, type_, depth):
    if isinstance(type_, ir.EnumRef):
        numbers = [member.value for member in package.schema.enum(type_).members]
        return enum_json(
            package, type_, rng.choice([*numbers, numbers[0] | numbers[1], 101])
        )
    if isinstance(type_, ir.Ref):
        return random_record(rng, package, type_, depth + 1)
    if isinstance(type_, ir.String):
        return rng.choice(_TEXTS)
    if type_.is_float:
        return rng.choice([0.0, 1.5, 3.0, math.inf, rng.randint(-9999, 9999) / 8])
    if not type_.is_integer:
        return rng.random() < 0.5
    extremes = type_.minimum, type_.maximum
    return rng.choice([0, 1, 100, *extremes, rng.randint(*extremes)])


def with_defaults(package, ref, data):
    """What reading `data` back should give, absent scalars included."""
    result = {}
    for _, field in live_fields(package, ref):
        if field.union and not field.is_vector:
            result[f"{field.name}_type"] = "NONE"
        if field.name in data:
            result.update(
                _converted(package, field, data, with_defaults, lambda *a: a[-1])
            )
        elif field.scalar:
            default = field.default
            if default is not None and isinstance(field.element, ir.EnumRef):
                default = enum_json(package, field.element, default)
            elif default is not None and field.element is ir.Scalar.BOOL:
                default = bool(default)
            result[field.name] = default
    return result


def _converted(package, field, data, convert_record, convert_enum):
    """A field's value, and a union's tag, with records and enums converted."""
    value, result = data[field.name], {}
    many = isinstance(value, list)
    values = value if many else [value]
    types = [field.nested_root or field.element] * len(values)
    if field.union:
        names = data[f"{field.name}_type"]
        names = names if many else [names]
        by_name = {m.name: m.type for m in package.schema.enum(field.union).members}
        types = [by_name[name] for name in names]
        tags = [convert_enum(package, field.union, name) for name in names]
        result[f"{field.name}_type"] = tags if many else tags[0]
    for index, type_ in enumerate(types):
        if isinstance(type_, ir.Ref):
            convert = convert_enum if isinstance(type_, ir.EnumRef) else convert_record
            values = [
                *values[:index],
                convert(package, type_, values[index]),
                *values[index + 1 :],
            ]
    return result | {field.name: values if many else values[0]}


def _member(package, ref, value):
    enum = package.cls(ref)
    return enum(
        sum(enum[n] for n in value.split()) if isinstance(value, str) else value
    )


def arguments(package, ref, data):
    """The keyword arguments of `create`."""
    result = {}
    for name, field in live_fields(package, ref):
        if field.name in data:
            values = _converted(package, field, data, to_object, _member)
            result.update(
                {name + key[len(field.name) :]: v for key, v in values.items()}
            )
            if field.nested_root:
                result[name] = result[name].to_bytes()
    return result


def to_object(package, ref, data):
    cls = package.cls(ref, "T")
    given = arguments(package, ref, data).items()
    return cls(**{name: value for name, value in given if name in cls.__slots__})


def write_children(package, ref, given, builder):
    """The same arguments, with offsets for all that a table holds by offset."""
    helpers, result = package.cls(ref, "Builder"), dict(given)
    for name, field in live_fields(package, ref):
        if name not in given:
            continue
        if field.is_vector:
            for part in [f"{name}_type"] * bool(field.union) + [name]:
                create = getattr(helpers, f"create_{part}_vector")
                result[part] = create(builder, given[part])
        elif isinstance(given[name], str):
            result[name] = builder.CreateString(given[name].encode())
        elif field.union or isinstance(field.element, ir.TableRef):
            result[name] = given[name].pack(builder)
    return result


def write_in_steps(package, ref, given, builder):
    """`start`, the `add`s in flatc's order, and `end`."""
    helpers, steps = package.cls(ref, "Builder"), []
    for name, field in live_fields(package, ref):
        scalar = field.scalar
        steps.append(
            (
                scalar.size if scalar else 4 if field.width is ir.Width.NARROW else 8,
                field.id,
                name,
            )
        )
        if field.union:
            size = 4 if field.is_vector else 1
            steps.append((size, field.id - 1, f"{name}_type"))
    by_size = "original_order" not in package.schema.compound(ref).attributes
    defaults = helpers.create.__kwdefaults__ or {}
    helpers.start(builder)
    for size, _, name in sorted(
        steps, key=lambda s: (s[0] * by_size, s[1]), reverse=True
    ):
        value = given.get(name, defaults[name])
        if value is None and name.endswith("_type") and size == 1:
            value = 0
        if value is not None:
            getattr(helpers, f"add_{name}")(builder, value)
    return helpers.end(builder)


def dirty_builder(rng):
    """A builder of any size, whose free space holds old bytes, as after Clear()."""
    builder = flatbuffers.Builder(rng.choice([0, 1, 13, 4096]))
    builder.Bytes[:] = b"\xaa" * len(builder.Bytes)
    return builder
