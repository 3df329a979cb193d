"""`records`, `open_log` and the `Records` that they give."""

import os
import pickle
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
enum Kind : ubyte { Rock, Tree }
struct Vec { x:float; y:double; }
table Node { next:Node; }
table Item { id:long; name:string; kind:Kind; pos:Vec; tags:[int]; luck:int = null;
             node:Node; %s }
root_type Item;
file_identifier "ITEM";
table Items { items:[Item]; }
"""
COUNT = 50


def generated(factory, more_fields):
    folder = factory.mktemp("records")
    (folder / "main.fbs").write_text(SCHEMA % more_fields)
    return Generated(folder / "main.fbs", folder)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    package = generated(tmp_path_factory, "")
    # Small batches give these few records the seams that a long log has.
    package.module("fbs_support.api.record_batches")._MAX_ROWS = 7
    package.module("fbs_support.api.record_frames")._KEPT_BYTES = 1000
    return package


@pytest.fixture
def main(package):
    return package.main


@pytest.fixture
def support(package):
    return package.support


@pytest.fixture
def pa():
    return need_module("pyarrow")


@pytest.fixture
def items(main):
    return [
        main.ItemT(
            id=n,
            name=f"é{n}" if n % 5 else None,
            kind=n % 2,
            pos=main.VecT(n, 2) if n != 30 else None,
            tags=list(range(n % 4)),
            luck=n if n % 3 else None,
            node=main.NodeT() if n % 7 == 0 else None,
        )
        for n in range(COUNT)
    ]


@pytest.fixture
def messages(items):
    return [item.to_bytes(size_prefixed=True) for item in items]


@pytest.fixture
def path(tmp_path, messages):
    (tmp_path / "items.log").write_bytes(b"".join(messages))
    return tmp_path / "items.log"


@pytest.fixture(params=["log", "list", "views", "binary", "large", "chunks"])
def opened(request, main, support, path, messages):
    """Opens `messages`, as they are by then, from each kind of source."""

    def arrow(values, type_):
        return need_module("pyarrow").array([b"ahead", *values], type_)[1:]

    def chunks():
        parts = messages[:3], [], messages[3:]
        return need_module("pyarrow").chunked_array([arrow(p, "binary") for p in parts])

    def open_source(**options):
        if request.param == "log":
            path.write_bytes(b"".join(messages))
            return support.open_log(main.Item, path, **options)
        given = {
            "list": lambda: messages,
            "views": lambda: [memoryview(bytearray(m)).cast("I") for m in messages],
            "binary": lambda: arrow(messages, "binary"),
            "large": lambda: arrow(messages, "large_binary"),
            "chunks": chunks,
        }[request.param]()
        return support.records(main.Item, given, size_prefixed=True, **options)

    return open_source


def ids(records):
    found = [record.id for record in records]
    assert records.column("id").tolist() == found and len(records) == len(found)
    return found


def test_indexes_slices_and_selections(opened, items):
    log, numbers = opened(), list(range(COUNT))
    assert [record.unpack() for record in log] == items
    assert log[-1].id == COUNT - 1
    for cut in slice(3, 20), slice(None, None, -3), slice(9, 2):
        assert ids(log[cut]) == numbers[cut]
        assert ids(pickle.loads(pickle.dumps(log[cut]))) == numbers[cut]
    for indexes in [40, 2, 2, -1], np.array([40, 2, 2, -1]):
        assert ids(log.take(indexes)) == [40, 2, 2, 49]
        assert ids(log.take(indexes).take(np.array([3, 0]))) == [49, 40]
        assert ids(pickle.loads(pickle.dumps(log.take(indexes)))) == [40, 2, 2, 49]
    assert ids(log.take(log.column("luck") > 43)) == [44, 46, 47, 49]
    assert ids(log[3 :: 2**64].take(np.array([0, -1]))) == [3, 3]
    assert ids(log[1:4].take([True, False, True])) == [1, 3]
    assert ids(log.take([])) == ids(log.take(np.array([]))) == []
    assert [ids(part) for part in log[:5].split(3)] == [[0], [1, 2], [3, 4]]


def test_frames_equal_those_of_a_vector(opened, main, items, pa):
    log = opened()
    vector = main.Items.from_bytes(main.ItemsT(items=items).to_bytes()).items
    for cut in slice(None), slice(None, None, -2), slice(0):
        for _ in range(2):
            assert pa.table(log[cut]).equals(pa.table(vector[cut]), check_metadata=True)
    for name in "name", "kind", "luck", "pos", "pos.y":
        assert log.column(name).tolist() == vector.column(name).tolist()


@pytest.mark.parametrize("cut", [slice(None), slice(20), slice(1, 3), slice(0)])
@pytest.mark.parametrize("name", ["id", "luck", "pos", "pos.y"])
def test_a_column_has_the_layout_and_mask_of_a_vector(
    main, support, path, items, name, cut
):
    vector = main.Items.from_bytes(main.ItemsT(items=items).to_bytes()).items
    found = support.open_log(main.Item, path)[cut].column(name)
    expected = vector[cut].column(name)
    assert type(found) is type(expected) and found.dtype == expected.dtype
    assert np.ma.getmask(found).tolist() == np.ma.getmask(expected).tolist()
    assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("verify", [True, False])
def test_a_record_cannot_reach_into_its_neighbour(
    opened, support, messages, verify, pa
):
    damaged = bytearray(messages[31])
    struct.pack_into("<I", damaged, damaged.index("é31".encode()) - 4, 60)
    messages[31] = bytes(damaged)
    log = opened(verify=verify)
    for read in pa.table, lambda records: records.column("name"):
        with pytest.raises(support.VerificationError, match=r"name: .*in record 32\b"):
            read(log[20:])
    with pytest.raises(support.VerificationError):
        _ = log[31].name
    assert len(pa.table(log[32:])) == COUNT - 32


def test_an_iterator_never_passes_over_a_faulty_record(opened, support, messages):
    messages[1] = messages[1].replace(b"ITEM", b"ELSE")
    readers = iter(opened())
    assert next(readers).id == 0
    for _ in range(2):
        with pytest.raises(support.VerificationError, match="identifier.*record 2"):
            next(readers)
    assert len(ids(opened(check_identifier=False))) == COUNT


def test_unchecked_text_names_its_record(opened, messages, pa):
    messages[12] = messages[12].replace("é".encode(), b"\xff\xff")
    log = opened(check_utf8=False)
    for read in pa.table, lambda records: records.column("name"):
        with pytest.raises(ValueError, match="in record 13"):
            read(log)


def test_wrong_arguments(main, support, path, messages, pa):
    log = support.open_log(main.Item, path)
    for indexes in [COUNT], np.array([-COUNT - 1]), np.array([2**64 - 1], "u8"):
        with pytest.raises(IndexError, match="out of range for 50 records"):
            log.take(indexes)
    with pytest.raises(ValueError, match="the mask has 1 items"):
        log.take([True])
    for selection in [1.0], np.array([1.0]), [True, 2]:
        with pytest.raises(TypeError):
            log.take(selection)
    for index in [1, 2], log.column("id") > 3, "id":
        with pytest.raises(TypeError, match="an int or a slice, got .*: use take"):
            log[index]
    with pytest.raises(ValueError, match="into 0 parts"):
        log.split(0)
    with pytest.raises(TypeError, match="reader class"):
        support.open_log(main.ItemT, path)
    for given in messages[0], pa.array(["text"]), pa.table({"message": messages}):
        with pytest.raises(TypeError, match="expected"):
            support.records(main.Item, given)
    with pytest.raises(support.VerificationError, match="null, in record 2"):
        support.records(main.Item, pa.array([b"", None]))
    with pytest.raises(TypeError, match="in record 2"):
        support.records(main.Item, [messages[0], None], size_prefixed=True).column("id")
    with pytest.raises(support.VerificationError, match="bytes follow.*in record 1"):
        ids(support.records(main.Item, [messages[0] * 2], size_prefixed=True))
    with pytest.raises(support.VerificationError, match="max_size.*in record 1"):
        support.open_log(main.Item, path, max_size=16)


def test_a_torn_tail(main, support, path):
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(support.VerificationError, match="record 50; partial=True"):
        support.open_log(main.Item, path)
    assert len(ids(support.open_log(main.Item, path, partial=True))) == COUNT - 1


def test_a_file_that_shrinks_or_is_rewritten(main, support, path, messages):
    log, seen = support.open_log(main.Item, path), []
    os.truncate(path, len(b"".join(messages[:10])) + 5)
    for read in lambda: seen.extend(r.id for r in log), lambda: log.column("id"):
        with pytest.raises(support.VerificationError, match="5 of .*in record 11"):
            read()
    assert seen == list(range(10))
    path.write_bytes(b"".join(messages).replace("é".encode(), b"ee"))
    with pytest.raises(support.VerificationError, match="rewritten.*in record 4"):
        log[3]


def test_a_pickled_part_knows_its_file(main, support, path, messages):
    stored = pickle.dumps(support.open_log(main.Item, path).split(2)[1])
    assert len(stored) < 600 + len(str(path))
    with path.open("ab") as file:
        file.write(messages[0] + b"torn")
    assert ids(pickle.loads(stored)) == list(range(25, COUNT))
    data = path.read_bytes()
    for changed in data.replace(b"\xa941", b"\xa999"), data[:100]:
        path.write_bytes(changed)
        with pytest.raises(support.VerificationError, match="replaced or changed"):
            pickle.loads(stored)
    path.with_suffix(".new").write_bytes(data)
    path.with_suffix(".new").replace(path)
    with pytest.raises(support.VerificationError, match="replaced or changed"):
        pickle.loads(stored)


@pytest.mark.parametrize("extra", ["field", "tail"])
def test_a_late_loss_marks_the_frame(main, support, items, pa, tmp_path_factory, extra):
    messages = [item.to_bytes() for item in items]
    if extra == "field":
        newer = generated(tmp_path_factory, "mana:int;").main
        messages[45] = newer.ItemT(mana=3).to_bytes()
    else:
        messages[45] += b"weights"
    frame = pa.table(support.records(main.Item, messages))
    builder = need_module("flatbuffers").Builder()
    with pytest.raises(support.DataLossError, match=r"Item\[45\]"):
        main.ItemBuilder.create_vector_from_columns(builder, frame)


def test_polars_and_duckdb(main, support, path, pa):
    log = support.open_log(main.Item, path)
    frame = need_module("polars").DataFrame(log)
    assert frame["kind"].to_list() == ["Rock", "Tree"] * 25
    assert ids(log.take(frame["id"] > 47)) == [48, 49]
    query = "select kind, sum(id) from log group by kind order by kind"
    assert need_module("duckdb").sql(query).fetchall() == [("Rock", 600), ("Tree", 625)]


def test_a_frame_verifies_each_record_once(package, opened, pa, monkeypatch):
    module, verified = package.module("fbs_support.api.record_batches"), []
    check = module._check

    def counting(opener, rows, *more):
        verified.extend(rows)
        return check(opener, rows, *more)

    monkeypatch.setattr(module, "_check", counting)
    assert pa.table(opened())["id"].to_pylist() == list(range(COUNT))
    assert verified == list(range(COUNT))


@pytest.mark.parametrize("change", ["value", "damage", "tail"])
def test_a_record_that_changes_in_mid_stream(main, support, items, pa, change):
    messages = [bytearray(item.to_bytes() + bytes(8)) for item in items]
    reader = pa.RecordBatchReader.from_stream(support.records(main.Item, messages))
    name = messages[46].index("é46".encode())
    if change == "value":
        messages[46][name : name + 2] = b"ee"
        assert reader.read_all()["name"][46].as_py() == "ee46"
    elif change == "damage":
        struct.pack_into("<I", messages[46], name - 4, 60)
        with pytest.raises(pa.ArrowException, match=r"name: .*in record 47\b"):
            reader.read_all()
    else:
        messages[46][-7:] = b"weights"
        with pytest.raises(pa.ArrowException, match=r"Item\[46\].*Open the records"):
            reader.read_all()


def test_a_checksum_notices_every_byte(package):
    checksum = package.module("fbs_support.engine").engine.checksum
    changed = [bytes(at) + b"\x80" + bytes(74 - at) for at in range(75)]
    assert len({checksum(data) for data in [bytes(75), bytes(74), *changed]}) == 77


def test_a_pickled_part_keeps_the_numbers_of_its_records(opened, support, messages):
    messages[31] = messages[31].replace(b"ITEM", b"ELSE")
    part = opened()
    for select in lambda p: p[20:], lambda p: p.take([13, 11, 2]), lambda p: p[1:]:
        part = pickle.loads(pickle.dumps(select(part)))
        for read in list, lambda records: records.column("id"):
            with pytest.raises(support.VerificationError, match=r"in record 32\b"):
                read(part)


def test_a_null_in_a_mask_selects_nothing(main, support, path, pa):
    log, mask = support.open_log(main.Item, path)[:4], [True, None, False, True]
    assert ids(log.take(pa.array(mask))) == [0, 3]
    assert ids(log.take(pa.chunked_array([mask[:1], mask[1:]]))) == [0, 3]
    with pytest.raises(TypeError, match="no nulls"):
        log.take(pa.array([1, None]))
    assert ids(log.take(need_module("polars").Series(mask))) == [0, 3]
    for dtype in "boolean", "bool[pyarrow]":
        assert ids(log.take(need_module("pandas").Series(mask, dtype=dtype))) == [0, 3]


def test_an_empty_arrow_array_needs_no_type(main, support, pa):
    for empty in pa.array([]), pa.chunked_array([[]]):
        frame = pa.table(support.records(main.Item, empty))
        assert frame.equals(pa.table(support.records(main.Item, [])))


@pytest.mark.parametrize("type_", ["binary", "large_binary", "binary_view"])
@pytest.mark.parametrize("encoding", ["none", "dictionary", "runs"])
def test_each_arrow_layout_of_messages(main, support, messages, pa, type_, encoding):
    def opened(values):
        array, numbers = pa.array(values, type_), range(len(values))
        if encoding == "dictionary":
            array = pa.DictionaryArray.from_arrays(pa.array(numbers), array)
        elif encoding == "runs":
            array = pa.RunEndEncodedArray.from_arrays([n + 1 for n in numbers], array)
        chunks = pa.chunked_array([array[1:3], array[:0], array[3:]])
        return support.records(main.Item, chunks, size_prefixed=True)

    assert ids(opened(messages)) == list(range(1, COUNT))
    with pytest.raises(support.VerificationError, match="null, in record 5"):
        opened([*messages[:5], None])


def test_messages_of_uneven_sizes(main, support, pa):
    names = ["x" * size for size in (0, 1, 5000, 2, 300_000, 3, 5_000_000, 4)]
    batch = support.records(main.Item, [main.ItemT(name=n).to_bytes() for n in names])
    assert pa.table(batch)["name"].to_pylist() == names


def test_a_batch_or_stream_judges_each_record_as_verify_does(main, support, messages):
    """Records share what is known of their vtables, which must not hide a fault."""
    sound = messages[1]

    def is_refused(read, *arguments):
        try:
            read(*arguments)
        except support.VerificationError:
            return True
        return False

    def as_batch(*some):
        support.records(main.Item, some, size_prefixed=True).column("id")

    def as_stream(*some):
        list(support.read_stream(main.Item, b"".join(some)))

    def alone(message):
        main.Item.verify(message, size_prefixed=True)

    # Four more bytes ahead of the data leave the vtable as it is, but misalign `id`.
    size, root = struct.unpack_from("<II", sound)
    shifted = struct.pack("<II4sI", size + 4, root + 4, b"ITEM", 0) + sound[12:]
    assert is_refused(alone, shifted)
    changed = [
        sound[:at] + bytes([sound[at] ^ bit]) + sound[at + 1 :]
        for at in range(12, len(sound))
        for bit in (1, 128)
    ]
    for message in shifted, *changed:
        for read in as_batch, as_stream:
            assert is_refused(read, sound, message) == is_refused(alone, message)


def test_threads_convert_the_parts_of_one_log(opened, support, messages, pa):
    messages[45] = messages[45].replace(b"ITEM", b"ELSE")
    with ThreadPoolExecutor(5) as pool:
        *sound, faulty = [pool.submit(pa.table, part) for part in opened().split(5)]
    frame = pa.concat_tables(future.result() for future in sound)
    assert frame["id"].to_pylist() == list(range(40))
    with pytest.raises(support.VerificationError, match=r"in record 46\b"):
        faulty.result()
