"""The engines agree while a member of a generated class is replaced, and afterwards."""

import contextlib
from unittest import mock

import flatbuffers
import pytest
from helpers.engine_cases import EVERY_KIND_JSON, every_kind, full_buffer
from helpers.engines import Engines, outcome
from helpers.observations import plain


def refuse(*arguments, **options):
    raise LookupError("the replacement ran")


REPLACEMENTS = [
    ("Root", "small", 99),
    ("Root", "text", property(refuse)),
    ("Named", "weight", 99),
    ("Named", "name", "b"),
    ("Named", "unpack", refuse),
    ("Point", "x", 9),
    ("RootT", "small", 99),
    ("RootT", "pack", refuse),
    ("NamedT", "weight", property(lambda self: 99, lambda self, value: None)),
    ("NamedT", "pack", refuse),
    ("NamedT", "__init__", refuse),
    ("NamedT", "__setattr__", refuse),
    ("NodeT", "to_bytes", refuse),
    ("PointT", "x", property(lambda self: 9, lambda self, value: None)),
    ("PointT", "__init__", refuse),
]


def every_job(package, obj):
    main, support, data = package.main, package.support, full_buffer()
    root = main.Root.from_bytes(data)
    jobs = [
        lambda: (root.small, root.text, root.named[0].weight, root.points[0].x),
        lambda: plain(root.unpack()),
        lambda: plain(main.RootT.from_bytes(data)),
        lambda: plain(main.RootT.from_json(EVERY_KIND_JSON)),
        lambda: plain(support.from_dict(main.RootT, {"named": [{"name": "a"}]})),
        lambda: plain(main.PointT(1, 2, 0)),
        lambda: main.Root.verify(data).small,
        lambda: root.named.find("b").weight,
        lambda: [list(root.named.column(name)) for name in ("name", "weight")],
        lambda: main.RootT(named=root.named, points=root.points).to_bytes(),
        lambda: support.to_dict(root),
        lambda: obj.pack(flatbuffers.Builder()),
        root.to_json,
        obj.to_bytes,
        obj.to_json,
    ]
    return [outcome(job) for job in jobs]


@pytest.mark.parametrize(("cls", "name", "replacement"), REPLACEMENTS)
def test_a_member_that_is_replaced_for_a_while(cls, name, replacement):
    engines = Engines(every_kind().python)
    packages = engines.python, engines.native
    objects = {each: each.main.RootT.from_bytes(full_buffer()) for each in packages}

    def use(package):
        return every_job(package, objects[package])

    # The first round meets the replacement before most types' first use.
    for _ in range(2):
        with contextlib.ExitStack() as patches:
            for package in packages:
                owner = getattr(package.main, cls)
                patches.enter_context(mock.patch.object(owner, name, replacement))
            assert engines.agree(use)[0] == "returned"
        engines.agree_natively(use)
