"""Every real buffer is rewritten whole, or refused."""

import pickle

import pytest
from helpers.corpus import BUFFERS, each


def rewrites(item, reader, path):
    """A function for each way to write a reader's buffer anew."""
    support = item.schema.generated().support
    options = {"size_prefixed": item.size_prefixed}

    def dumped(value):
        support.dump(value, path, **options)
        return path.read_bytes()

    return [
        lambda: reader.to_bytes(**options),
        lambda: reader.unpack().to_bytes(**options),
        lambda: pickle.loads(pickle.dumps(reader.unpack())).to_bytes(**options),
        lambda: dumped(reader),
        lambda: dumped(reader.unpack(copy=False)),
    ]


@each("item", BUFFERS)
def test_a_real_buffer_is_rewritten_whole_or_refused(item, tmp_path):
    support = item.schema.generated().support
    reader = item.cls().from_bytes(item.data, size_prefixed=item.size_prefixed)
    raw = support.raw_bytes(reader)
    assert raw == item.data or (item.size_prefixed and item.data.startswith(raw))
    # These hold small structs, which the root that they are read as never reaches.
    has_more = item.path.name.startswith("alignment_test")
    assert bool(support.trailing_bytes(reader)) == has_more
    results = set()
    for rewrite in rewrites(item, reader, tmp_path / "out"):
        if has_more:
            with pytest.raises(support.DataLossError, match="follows the buffer"):
                rewrite()
        else:
            results.add(rewrite())
    assert len(results) == (not has_more)
    for data in results:
        twin = item.cls().verify(data, size_prefixed=item.size_prefixed)
        new, old = (support.to_dict(one, defaults=True) for one in (twin, reader))
        assert unordered(new) == unordered(old)


@each("item", [item for item in BUFFERS if not item.size_prefixed])
def test_a_real_buffer_with_weights_after_it_is_refused(item, tmp_path):
    support = item.schema.generated().support
    reader = item.cls().from_bytes(item.data + b"weights")
    assert bytes(support.trailing_bytes(reader)).endswith(b"weights")
    for rewrite in rewrites(item, reader, tmp_path / "out"):
        with pytest.raises(support.DataLossError, match="follows the buffer"):
            rewrite()
    assert not list(tmp_path.iterdir())


def unordered(value):
    """A dict as text, without the order of tables in vectors, which writing may sort."""
    if isinstance(value, dict):
        return repr({name: unordered(inner) for name, inner in value.items()})
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return sorted(map(unordered, value))
    return repr(value)
