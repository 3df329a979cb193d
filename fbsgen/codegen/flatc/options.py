"""The flags that shape this mode's output."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    object_api: bool
    onefile: bool
    gen_all: bool
    compare: bool
    typing: bool
    decode_strings: bool
    no_type_prefix: bool
    numpy: bool
    object_prefix: str
    object_suffix: str
    filename_suffix: str
    grpc: bool
    grpc_filename_suffix: str
    typed_handlers: bool
