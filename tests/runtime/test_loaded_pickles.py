"""The types of `fbsgen.load` in other processes."""

import pickle
import sys

import pytest
from helpers.release import first_release
from helpers.tools import check

import fbsgen

MAIN = """
include "parts/point.fbs";
enum Mask:ubyte (bit_flags) { A, B }
table Item { name:string; at:Point; mask:Mask; path:[Point]; }
"""
POINT = "struct Point { x:int; }"
ITEM = 'm.ItemT(name="a", at=m.PointT(1), mask=m.Mask(3), path=[m.PointT(2)])'

SPAWN = f"""
import multiprocessing, os
from concurrent.futures import ProcessPoolExecutor
import fbsgen

def start():
    global m
    os.chdir("elsewhere")
    fbsgen.load("other/main.fbs")
    m = fbsgen.load("main.fbs")

def work(item, reader, path, cls):
    assert type(item) is m.ItemT and type(reader) is cls is m.Item
    assert item == reader.unpack() == {ITEM} and path[0].x == 2
    return item, reader

if __name__ == "__main__":
    m, again = fbsgen.load("main.fbs"), fbsgen.load(os.path.abspath("main.fbs"))
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, start) as pool:
        first = {ITEM}
        for m in (m, again):
            item = {ITEM}
            reader = m.Item.verify(item.to_bytes())
            back = pool.submit(work, item, reader, reader.path, m.Item).result()
            assert back[0] == back[1].unpack() == first
"""


@pytest.fixture(autouse=True)
def schemas(write):
    write({"main.fbs": MAIN, "parts/point.fbs": POINT})


def test_each_load_has_its_own_classes_and_gets_them_back():
    loads = [fbsgen.load("main.fbs") for _ in range(2)]
    assert loads[0].ItemT is not loads[1].ItemT
    for m in loads:
        assert type(pickle.loads(pickle.dumps(m.ItemT()))) is m.ItemT


@pytest.mark.slow
def test_objects_and_readers_reach_a_spawned_worker(write):
    write(
        {
            "elsewhere/main.fbs": f"/// A copy.\n{MAIN}".replace("\n", "\r\n"),
            "elsewhere/parts/point.fbs": POINT,
            "elsewhere/other/main.fbs": "table Item { name:int; }",
            "program.py": SPAWN,
        }
    )
    check(sys.executable, "program.py")


@pytest.mark.slow
def test_a_process_without_the_schema_is_told_to_load_it(write, tmp_path):
    m = fbsgen.load("main.fbs")
    write({"item.pickle": pickle.dumps(m.ItemT(name="a"))})
    write(
        {"changed/main.fbs": MAIN, "changed/parts/point.fbs": "struct Point{x:long;}"}
    )
    program = """
import pickle
def attempt():
    try:
        print(pickle.load(open("item.pickle", "rb")).name)
    except ImportError as error:
        print(error)
attempt()
import fbsgen
for path in ("changed/main.fbs", "main.fbs"):
    fbsgen.load(path)
    attempt()
"""
    unloaded, changed, loaded = check(sys.executable, "-c", program).splitlines()
    assert unloaded == changed and "'main'" in changed and "fbsgen.load" in changed
    assert loaded == "a"


def test_a_load_that_a_process_lacks_stands_for_its_latest(write):
    write({"lone.fbs": "table Lone {}"})
    first = fbsgen.load("lone.fbs")
    third = pickle.dumps(first.LoneT, 0).replace(b"_1.lone", b"_3.lone")
    assert pickle.loads(third) is first.LoneT
    for _ in range(2):
        latest = fbsgen.load("lone.fbs")
        assert latest.LoneT is not first.LoneT and pickle.loads(third) is latest.LoneT
    fbsgen.load("lone.fbs")
    assert pickle.loads(third) is latest.LoneT


def test_the_name_that_stored_pickles_hold_stays():
    package = fbsgen.load("main.fbs").__package__
    assert package.rpartition("_")[0] == "fbsgen._loaded.main_2242811ff64baae2"


@pytest.mark.slow
def test_a_pickle_of_the_first_release_still_loads(tmp_path):
    first_release(tmp_path / "release")
    start = f"""
import pathlib, pickle, fbsgen
folder = pathlib.Path({str(tmp_path)!r})
fbsgen.load(folder / "parts/point.fbs")
m = fbsgen.load(folder / "main.fbs")
stored, item = folder / "item.pickle", {ITEM}
"""
    write = start + "stored.write_bytes(pickle.dumps(item))"
    check(sys.executable, "-c", write, cwd=tmp_path / "release")
    assert b"_fbsgen_loaded_2" in (tmp_path / "item.pickle").read_bytes()
    read = start + "assert pickle.loads(stored.read_bytes()) == item"
    check(sys.executable, "-c", read)


def test_a_part_of_a_log_opens_in_another_process(tmp_path):
    (tmp_path / "row.fbs").write_text("table Row { id:int; }")
    m = fbsgen.load(tmp_path / "row.fbs")
    rows = [m.RowT(id=n).to_bytes(size_prefixed=True) for n in range(9)]
    (tmp_path / "rows.log").write_bytes(b"".join(rows))
    log = m.fbs_support.open_log(m.Row, tmp_path / "rows.log")
    (tmp_path / "part").write_bytes(pickle.dumps(log[7:]))
    code = "import fbsgen, pickle; fbsgen.load('row.fbs')\n"
    code += "print(pickle.load(open('part', 'rb'))[0].id)"
    assert check(sys.executable, "-c", code, cwd=tmp_path).strip() == "7"
