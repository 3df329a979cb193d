"""What this mode's templates lay out. The same views give the code and the stubs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fbsgen.codegen.flatc.options import Options


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: str = ""


@dataclass(frozen=True)
class Function:
    """A method or a function that is one expression."""

    name: str
    parameters: list[Parameter]
    # None if the expression is there only for its effect.
    returns: str | None
    expression: str
    doc: list[str] = field(default_factory=list)
    alias: str = ""


@dataclass(frozen=True)
class Attribute:
    """A field of an object class."""

    parameter: Parameter
    unpacked: str
    is_sequence: bool = False
    # What writes it ahead of its table, and the call that then adds it.
    written: str = ""
    added: str = ""
    may_be_absent: bool = False


@dataclass(frozen=True)
class ObjectClass:
    name: str
    # The name of InitFromObj's parameter.
    argument: str
    attributes: list[Attribute]
    # A struct's bytes, as an expression.
    packed: str = ""


@dataclass(frozen=True)
class Compound:
    name: str
    doc: list[str]
    is_struct: bool
    size: int
    alignment: int
    slots: int
    identifier: str
    constants: dict[str, str]
    methods: list[Function]
    functions: list[Function]
    object_class: ObjectClass | None


@dataclass(frozen=True)
class Creator:
    """The function that unpacks a union's value."""

    name: str
    # The object class of each tag.
    classes: dict[int, str]
    returns: str


@dataclass(frozen=True)
class Enum:
    name: str
    doc: list[str]
    members: dict[str, int]
    creator: Creator | None


@dataclass(frozen=True)
class Message:
    """A call's request or response. It has no reader if it is passed as bytes."""

    reader: str
    annotation: str
    is_stream: bool


@dataclass(frozen=True)
class Call:
    name: str
    path: str
    wire_name: str
    kind: str
    request: Message
    response: Message

    @property
    def parameter(self) -> str:
        return "request_iterator" if self.request.is_stream else "request"


@dataclass(frozen=True)
class Service:
    name: str
    path: str
    calls: list[Call]


@dataclass(frozen=True)
class Source:
    """A module's dotted name, as a statement and as a string literal spell it."""

    name: str
    literal: str
    is_importable: bool


@dataclass(frozen=True)
class Import:
    """A class or function of another module, imported when it is first used."""

    name: str
    alias: str
    alias_literal: str
    on_path: Source
    in_package: Source


@dataclass(frozen=True)
class StubImport:
    module: str
    alias: str
    is_importable: bool


@dataclass(frozen=True)
class Module:
    header: str
    options: Options
    # How many parts the module's name has, counted from the output folder.
    depth: int
    support_module: str
    format: int
    helpers: list[str]
    imports: list[Import]
    stub_imports: list[StubImport]
    enums: Sequence[Enum]
    compounds: Sequence[Compound]
    services: Sequence[Service]
