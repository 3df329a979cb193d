"""The public functions, which the package imports when the first is asked for."""

# ruff: noqa: F401
# mypy: implicit-reexport

from .dicts import from_dict, to_dict
from .files import dump
from .log_writer import log_writer
from .losses import lost_on_unpack
from .raw_strings import raw_string
from .roots import raw_bytes, trailing_bytes
from .schema_names import lookup, schema_name
from .streams import file_identifier, read_stream, read_stream_async
from .to_records import to_records
