"""Checks that flags keep the bits that their schema does not list.

`enum` differs between versions of Python, so this is a script that any of them can run.
Its argument is the name of the module that was generated from `SCHEMA`.
"""

import copy
import importlib
import operator
import pickle
import sys

TYPES = {"byte": 8, "ubyte": 8, "short": 16, "uint": 32, "long": 64, "ulong": 64}
SCHEMA = "".join(
    f"enum Perm{name.title()} : {name} (bit_flags) {{ Read, Write, Far = 4 }}"
    f"table File{name.title()} {{ perm:Perm{name.title()}; perms:[Perm{name.title()}]; }}"
    for name in TYPES
)


def check(module, name):
    support = importlib.import_module(f"{module.__package__}.fbs_support")
    flags, reader = getattr(module, f"Perm{name.title()}"), getattr(
        module, f"File{name.title()}"
    )
    plain = getattr(module, f"File{name.title()}T")
    least = 0 if name.startswith("u") else -(1 << TYPES[name] - 1)

    def fitted(number):
        return (number - least) % (1 << TYPES[name]) + least

    def assert_is(value, number):
        assert type(value) is flags and value == value.value == number, (value, number)
        assert repr(value) and str(value)
        assert pickle.loads(pickle.dumps(value)) == copy.deepcopy(value) == number
        obj = plain(perm=value, perms=[value])
        stored = reader.verify(obj.to_bytes())
        assert stored.perm == stored.perms[0] == number
        assert plain.from_json(stored.to_json()) == obj
        assert support.from_dict(plain, support.to_dict(stored)) == obj

    perm = reader.from_bytes(plain(perm=7).to_bytes()).perm
    perm &= ~flags.Write
    assert_is(perm, 5)
    assert (
        flags.Read | flags.Write is flags(3) and flags(3) & ~flags.Write is flags.Read
    )
    numbers = [0, 2, 3, 7, 19, 64, fitted(-1), fitted(-2), fitted(1 << TYPES[name] - 1)]
    for number in numbers:
        value = reader.from_bytes(plain(perm=number).to_bytes()).perm
        assert_is(flags(number), number)
        assert_is(~value, fitted(~number))
        assert_is(operator.invert(~value), number)
        for other in numbers:
            assert (flags(other) in value) == (other & number == other)
            for job in (operator.and_, operator.or_, operator.xor):
                results = job(value, flags(other)), job(value, other), job(other, value)
                assert {(type(r), r) for r in results} == {(flags, job(number, other))}
                assert job(value, ~other) == fitted(job(number, ~other))


if __name__ == "__main__":
    for name in TYPES:
        check(importlib.import_module(sys.argv[1]), name)
