"""ptars, which converts between protobuf's messages and Arrow."""

import importlib
from typing import Any

from benchmarks.peers.protobuf import Protobuf
from benchmarks.scene import Row

PTARS = "ptars"


class Ptars:
    def __init__(self) -> None:
        self._protobuf = Protobuf()
        item = self._protobuf.m.Item.DESCRIPTOR
        pool = importlib.import_module("ptars").HandlerPool([item.file])
        self._handler = pool.get_for_message(item)

    def messages(self, rows: list[Row]) -> list[bytes]:
        return [item.SerializeToString() for item in self._protobuf.objects(rows).items]

    def to_arrow(self, messages: list[bytes]) -> Any:
        """A record batch."""
        return self._handler.list_to_record_batch(messages)

    def from_arrow(self, batch: Any) -> Any:
        """An Arrow array of messages."""
        return self._handler.record_batch_to_array(batch)

    def items(self, messages: Any) -> list[Any]:
        """The messages that `from_arrow` gave, parsed."""
        return [self._protobuf.m.Item.FromString(m) for m in messages.to_pylist()]
