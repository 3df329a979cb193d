"""Uses one package, and the same readers and objects, from many threads at once.

A script for a free-threaded Python: it fails if importing turned the GIL on.
"""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from generated.monster import Monster, MonsterT, WeaponT

THREADS = 8


def work(start, plain, data, reader, changing):
    start.wait()
    for turn in range(200):
        assert plain.to_bytes() == data
        assert MonsterT.from_bytes(data) == plain == Monster.verify(data).unpack()
        assert [weapon.damage for weapon in reader.weapons] == list(range(20))
        assert reader.weapons.find("w07").damage == 7
        assert MonsterT.from_json(reader.to_json()) == plain
        changing.weapons[:] = [WeaponT(name=f"w{n}") for n in range(turn % 9)]
        changing.name = f"turn {turn}"
        assert Monster.verify(changing.to_bytes()).name.startswith("turn")


def orc():
    weapons = [WeaponT(name=f"w{n:02}", damage=n) for n in range(20)]
    return MonsterT(name="Orc", weapons=weapons)


if __name__ == "__main__":
    # From outside, so that the threads race to the first use of each job.
    data = bytes.fromhex(sys.argv[1])
    shared = threading.Barrier(THREADS), orc(), data, Monster.from_bytes(data), orc()
    with ThreadPoolExecutor(THREADS) as pool:
        for future in [pool.submit(work, *shared) for _ in range(THREADS)]:
            future.result()
    assert not sys._is_gil_enabled()
