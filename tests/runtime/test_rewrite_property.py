"""A seeded property: an older schema rewrites newer data whole, or refuses to."""

import copy
import dataclasses
import io
import pickle
import random
import re
import struct
from typing import Any, NamedTuple

import flatbuffers
import pytest
from helpers.drawing import random_object
from helpers.evolution import with_field, with_member
from helpers.packages import Generated
from helpers.random_schemas import RandomSchema
from helpers.tools import need_module
from helpers.values import live_fields

SEEDS = range(6)
VALUES_PER_SCHEMA = 20


class Older(NamedTuple):
    """One table, as the program with the older schema knows it."""

    package: Generated
    ref: Any

    @property
    def support(self):
        return self.package.support

    def cls(self, suffix=""):
        return self.package.cls(self.ref, suffix)

    def finished(self, write):
        builder = flatbuffers.Builder()
        return self.cls("Builder").finish(builder, write(builder))


def by_object(old, data):
    return old.cls("T").from_bytes(data).to_bytes()


def by_views(old, data):
    return old.cls().verify(data).unpack(copy=False).to_bytes()


def by_copies(old, data):
    obj = dataclasses.replace(copy.deepcopy(old.cls("T").from_bytes(data)))
    return pickle.loads(pickle.dumps(copy.copy(obj))).to_bytes()


def by_reader(old, data):
    return old.cls().from_bytes(data).to_bytes()


def by_pack(old, data):
    return old.finished(old.cls("T").from_bytes(data).pack)


def by_dump(old, data):
    file = io.BytesIO()
    old.support.dump(old.cls("T").from_bytes(data), file)
    return file.getvalue()


def by_dump_of_reader(old, data):
    file = io.BytesIO()
    old.support.dump(old.cls().from_bytes(data), file)
    return file.getvalue()


def by_stream(old, data):
    record = old.cls("T").from_bytes(data).to_bytes(size_prefixed=True)
    _, second, _ = old.support.read_stream(old.cls(), record * 3)
    return second.unpack().to_bytes()


def logged(old, write):
    """The only record of a new log, as a plain buffer."""
    path = old.package.folder / "rewritten.log"
    path.unlink(missing_ok=True)
    with old.support.log_writer(old.cls(), path) as out:
        write(out)
    (record,) = old.support.read_stream(old.cls(), path.read_bytes())
    return record.to_bytes()


def by_log(old, data):
    return logged(old, lambda out: out.write(old.cls("T").from_bytes(data)))


def by_log_of_reader(old, data):
    return logged(old, lambda out: out.write_many([old.cls().from_bytes(data)]))


def frame_of(old, data):
    """A frame whose one row is the buffer's root, with all that this holds."""
    # These bytes are a table with a vector of one table, which lies behind them.
    root = int.from_bytes(data[:4], "little")
    head = struct.pack("<I3H2xiIII4x", 12, 6, 8, 4, 8, 4, 1, 8 + root)
    holder = old.package.cls(old.package.table(f"{old.ref.name}Rows"))
    return need_module("pyarrow").table(holder.verify(head + data).rows)


def by_to_records(old, data):
    (record,) = old.support.to_records(old.cls(), frame_of(old, data))
    return old.cls().verify(record).to_bytes()


def by_log_of_frame(old, data):
    return logged(old, lambda out: out.write_many(frame_of(old, data)))


def by_reader_as_value(old, data):
    boxed = old.package.main.BoxT(content=old.cls().from_bytes(data)).to_bytes()
    return old.package.main.BoxT.from_bytes(boxed).content.to_bytes()


def by_create(old, data):
    box, builder = old.package.main.BoxBuilder, flatbuffers.Builder()
    root = box.create(builder, contents=[old.cls().from_bytes(data)])
    return old.package.main.Box.verify(box.finish(builder, root)).contents[0].to_bytes()


def by_readers_vectors(old, data):
    """The root is the object's, and each of its vectors is the reader's."""
    obj, reader = old.cls("T").from_bytes(data), old.cls().from_bytes(data)
    for name, field in live_fields(old.package, old.ref):
        if field.is_vector and reader.has_field(name):
            setattr(obj, name, getattr(reader, name))
    return obj.to_bytes()


# Each route takes an `Older` and a buffer, and returns that buffer written anew.
ROUTES = [
    by_object,
    by_views,
    by_copies,
    by_reader,
    by_pack,
    by_dump,
    by_dump_of_reader,
    by_stream,
    by_to_records,
    by_log_of_frame,
    by_log,
    by_log_of_reader,
    by_reader_as_value,
    by_create,
    by_readers_vectors,
]


def with_box(schema):
    """The schema's text, a table that can hold any of its tables, and a vector of each."""
    union = f"union Content {{ {', '.join(schema.tables)} }}"
    rows = "".join(f"table {name}Rows {{ rows:[{name}]; }}\n" for name in schema.tables)
    box = "table Box { content:Content; contents:[Content]; }"
    return f"{schema.text}{rows}{union}\n{box}"


def evolved(rng, schema, text):
    """Append some fields, union members, and members of enums and flags."""
    types = [*schema.tables, *schema.structs, "string"]
    for table in rng.sample(schema.tables, 2):
        type_ = rng.choice([*types, "int", "bool", "double"])
        type_ = f"[{type_}]" if rng.random() < 0.3 else type_
        text = with_field(text, table, type_)
    text = with_member(text, rng.choice(schema.unions), rng.choice(types))
    return re.sub(r"(?m)^enum [^}]*", _with_value, text)


def _with_value(enum):
    taken = [int(number) for number in re.findall(r"= (\d+)", enum[0])]
    if "bit_flags" not in enum[0]:
        return f"{enum[0]}, Added = 101 "
    return f"{enum[0]}, Added = {min(set(range(8)) - set(taken))} "


def rewritten(route, old, data):
    try:
        return route(old, data)
    except old.support.DataLossError as error:
        assert error.path and error.problem
        return None


def outcomes(seed, folder):
    rng = random.Random(seed)
    schema = RandomSchema(rng, "evolving", offset64=seed % 4 == 3)
    texts = {"old": with_box(schema), "new": evolved(rng, schema, with_box(schema))}
    for name, text in texts.items():
        (folder / f"{name}{seed}.fbs").write_text(text)
    older, newer = (Generated(folder / f"{n}{seed}.fbs", folder) for n in texts)
    for _ in range(VALUES_PER_SCHEMA):
        name = f"evolving.{rng.choice(schema.tables)}"
        old, ref = Older(older, older.table(name)), newer.table(name)
        written = random_object(rng, newer, ref)
        data = written.to_bytes()
        read = newer.cls(ref, "T").from_bytes
        known_part = old.cls("T").from_bytes(data, ignore_unknown=True).to_bytes()
        has_unknown = read(known_part) != read(data)
        for route in ROUTES:
            result, case = rewritten(route, old, data), (seed, route.__name__, written)
            assert read(result) == read(data) if result else has_unknown, case
            assert read(route(old, known_part)) == read(known_part), case
        assert rewritten(by_object, old, known_part + b"\1") is None
        yield has_unknown


@pytest.mark.slow
def test_a_rewrite_keeps_all_the_data_or_is_refused(tmp_path):
    found = [outcome for seed in SEEDS for outcome in outcomes(seed, tmp_path)]
    assert min(found.count(True), found.count(False)) > len(found) // 10
