"""Every change of a stored value is a difference, even if the schema lacks its field."""

import copy
import random

import pytest

import fbsgen
from fbsgen.inspection.diff import Comparison

TYPES = "struct P { x:byte; y:float; } table L { n:int; } union U { L, E }"
NEWER = "a:byte; b:long; f:float; o:int = null; s:string; v:[short]; p:P; l:L; u:U;"
# There are few values, so that changes often cancel out in a count or in a sum.
VALUES = {
    "a": [0, 1, 2],
    "b": [0, 1, 2**40],
    "f": [0.0, -0.0, 1.0],
    "o": [None, 0, 1],
    "s": [None, "", "a", "b", "\0"],
    "v": [None, [], [0], [0, 0], [1]],
    "p": [None, {"x": 0, "y": 0.0}, {"x": 0, "y": -0.0}, {"x": 1, "y": 0.0}],
    "l": [None, {}, {"n": 1}],
    "u": [None, {}, {"n": 1}],
}


def load(folder, name, fields, key):
    path = folder / f"{name}.fbs"
    path.write_text(
        f"{TYPES} table E {{ id:int {key}; {fields} }} table R {{ es:[E]; }} root_type R;"
    )
    return fbsgen.load(path)


def encoded(module, rows):
    tagged = [row | {"u_type": "NONE" if row["u"] is None else "L"} for row in rows]
    return module.fbs_support.from_dict(module.RT, {"es": tagged}).to_bytes()


@pytest.mark.parametrize("key", ["", "(key)"])
@pytest.mark.parametrize("known", ["", "a:byte; b:long (deprecated);", NEWER])
def test_every_change_is_a_difference(tmp_path, known, key):
    writer, reader = load(tmp_path, "new", NEWER, key), load(
        tmp_path, "old", known, key
    )
    rng = random.Random(known + key)
    for _ in range(300):
        old = [
            {name: rng.choice(v[: rng.choice([1, 9])]) for name, v in VALUES.items()}
            | {"id": n}
            for n in range(3)
        ]
        new, name = copy.deepcopy(old), rng.choice(list(VALUES))
        one, other = rng.sample(new, 2)
        if rng.random() < 0.5:
            one[name], other[name] = other[name], one[name]
        else:
            one[name] = rng.choice(VALUES[name])
        buffers = [encoded(writer, rows) for rows in (old, new)]
        before, after = (writer.R.verify(data).to_json() for data in buffers)
        comparison = Comparison(*map(memoryview, buffers), False, None)
        changes = list(comparison.changes(reader.R._descriptor))
        assert bool(changes) == (before != after), (old, new)
