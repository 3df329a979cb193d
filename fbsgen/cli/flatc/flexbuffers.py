"""Converts between JSON and flexbuffers, which have no schema."""

from argparse import Namespace

from fbsgen.cli.common.input_files import read_input
from fbsgen.cli.flatc.data import json_style
from fbsgen.cli.flatc.inputs import DataFile
from fbsgen.cli.flatc.json_input import json_text
from fbsgen.diagnostics import file_error
from fbsgen.support import JsonError
from fbsgen.support.pure import flex
from fbsgen.support.pure.json import flexible, syntax
from fbsgen.support.pure.json.spelling import flexible_text


class FlexConverter:
    def __init__(self, options: Namespace) -> None:
        self._options = options

    def buffer(self, file: DataFile) -> bytes:
        if file.is_buffer:
            return bytes(read_input(file.name))
        with json_text(file, self._options) as text:
            value = syntax.parse(text)
            try:
                return flexible.encode(value)
            except JsonError as error:
                raise ValueError(error.problem) from None
            except RecursionError:
                raise ValueError("the text nests too deeply") from None

    def json(self, file: DataFile, data: bytes) -> bytes:
        style = json_style(self._options)
        try:
            value = flex.decode(memoryview(data), not style.allow_non_utf8)
        except ValueError as error:
            raise file_error(file.name, str(error)) from None
        return flexible_text(style, value).encode()
