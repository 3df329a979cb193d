"""Moves between flatc's JSON and generated classes, through public names only."""

import math

from fbsgen import ir
from fbsgen.codegen.python.names import field_names


def live_fields(package, ref):
    record = package.schema.compound(ref)
    names = field_names(record)
    return [(names[f.name], f) for f in record.fields if not f.deprecated]


def member_type(package, union, tag):
    members = package.schema.enum(union).members
    return next((member.type for member in members if member.value == tag), None)


def enum_json(package, ref, number):
    enum = package.schema.enum(ref)
    members = sorted(enum.members, key=lambda member: member.value)
    for member in members:
        if member.value == number:
            return member.name
    flags = [member for member in members if member.value & number]
    if enum.bit_flags and flags and sum(flag.value for flag in flags) == number:
        return " ".join(flag.name for flag in flags)
    return int(number)


def read(package, ref, reader):
    """Every field through its accessor, as `flatc --json --defaults-json` has it."""
    assert type(reader) is package.cls(ref)
    result = {}
    for name, field in live_fields(package, ref):
        value = getattr(reader, name)
        stored = isinstance(ref, ir.StructRef) or reader.has_field(name)
        many = field.is_sequence
        element = field.element
        if field.union:
            result.update(
                _union(package, field, getattr(reader, f"{name}_type"), value)
            )
            if many and not stored:
                del result[field.name], result[f"{field.name}_type"]
        elif not stored and not field.scalar:
            assert len(value) == 0 if many else value == field.default
        elif field.nested_root:
            nested = getattr(reader, f"{name}_nested_root")
            result[field.name] = read(package, field.nested_root, nested)
        elif "flexbuffer" in field.attributes:
            result[field.name] = getattr(reader, f"{name}_flexbuffer_root").Value
        elif many:
            result[field.name] = [_element(package, element, item) for item in value]
        else:
            result[field.name] = _element(package, element, value)
    return result


def _union(package, field, tags, values):
    def one(tag, value):
        member = member_type(package, field.union, tag)
        return enum_json(package, field.union, tag), _element(package, member, value)

    if field.is_vector:
        pairs = [one(*pair) for pair in zip(tags, values, strict=True)]
        tag, value = [p[0] for p in pairs], [p[1] for p in pairs]
    else:
        tag, value = one(tags, values)
    return {f"{field.name}_type": tag} | ({} if value is None else {field.name: value})


def _element(package, type_, value):
    if value is None:
        return None
    if isinstance(type_, ir.EnumRef):
        assert type(value) is package.cls(type_)
        return enum_json(package, type_, value)
    return read(package, type_, value) if isinstance(type_, ir.Ref) else value


def without_deprecated(package, ref, data, sort=False):
    """flatc's JSON less what the schema has retired; optionally, keyed vectors sorted."""
    result = {}
    for _, field in live_fields(package, ref):
        tag = f"{field.name}_type"
        if field.union and tag in data:
            result[tag] = data[tag]
        if field.name not in data:
            continue
        many = field.is_sequence and not field.nested_root
        values = data[field.name] if many else [data[field.name]]
        element = field.nested_root or field.element
        if "flexbuffer" in field.attributes or ir.scalar_of(element):
            result[field.name] = data[field.name]
            continue
        types = [element] * len(values)
        if field.union:
            by_name = {m.name: m.type for m in package.schema.enum(field.union).members}
            types = [by_name[name] for name in (data[tag] if many else [data[tag]])]
        values = [
            (
                without_deprecated(
                    package, type_, value, sort and not field.nested_root
                )
                if isinstance(type_, ir.Ref)
                else value
            )
            for type_, value in zip(types, values, strict=True)
        ]
        keyed = isinstance(element, ir.TableRef | ir.StructRef)
        if sort and keyed and field.is_vector:
            values.sort(key=lambda value, ref=element: key_of(package, ref, value))
        result[field.name] = values if many else values[0]
    return result


def key_of(package, ref, data):
    keys = [field for _, field in live_fields(package, ref) if field.key]
    return [_flattened(data.get(field.name, field.default)) for field in keys]


def _flattened(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [_flattened(item) for item in items]
    return value.encode() if isinstance(value, str) else value


def assert_same(ours, theirs, path="root"):
    """Equal, but for the digits that flatc drops: it prints six decimals."""
    if isinstance(theirs, dict):
        assert isinstance(ours, dict) and ours.keys() == theirs.keys(), (
            path,
            ours,
            theirs,
        )
        for key in theirs:
            assert_same(ours[key], theirs[key], f"{path}.{key}")
    elif isinstance(theirs, list):
        assert len(ours) == len(theirs), path
        if ours != theirs:
            for index, pair in enumerate(zip(ours, theirs, strict=True)):
                assert_same(*pair, f"{path}[{index}]")
    elif isinstance(theirs, float):
        close = math.isclose(ours, theirs, rel_tol=1e-7, abs_tol=1e-6)
        assert close or (math.isnan(ours) and math.isnan(theirs)), (path, ours, theirs)
    else:
        assert ours == theirs and type(ours) is type(theirs), (path, ours, theirs)
