"""A type's functions are made on first use, which several threads may reach at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

THREADS = 4
SCHEMA = """
struct Point { x:float; y:float; }
table Leaf { name:string; }
union Part { Leaf, Node }
table Node { size:short = 100; at:Point; tags:[string]; children:[Node]; part:Part; }
"""


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def round_trip(m, size):
    child = m.NodeT(size=size, tags=["t"] * (size % 5), part=m.LeafT(name="x" * size))
    node = m.NodeT(at=m.PointT(x=1, y=size), children=[child], part=child)
    data = node.to_bytes()
    reader = m.Node.verify(data)
    assert reader.unpack() == m.NodeT.from_json(reader.to_json()) == node
    return data


@pytest.mark.parametrize("attempt", range(3))
def test_threads_agree_on_the_first_use_of_a_type(attempt, load, frequent_switches):
    # The types are loaded anew, so that no other test can have used them first.
    m = load(SCHEMA)
    start = threading.Barrier(THREADS)

    def work():
        start.wait()
        return [round_trip(m, size) for size in range(95, 105)]

    with ThreadPoolExecutor(THREADS) as pool:
        results = [pool.submit(work) for _ in range(THREADS)]
    expected = [round_trip(m, size) for size in range(95, 105)]
    assert [result.result() for result in results] == [expected] * THREADS
