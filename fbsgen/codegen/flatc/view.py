"""What this mode's templates lay out. The same views give the code and the stubs."""

from dataclasses import dataclass, field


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
    returns: str
    expression: str
    doc: list[str] = field(default_factory=list)
    alias: str = ""


@dataclass(frozen=True)
class Attribute:
    """A field of a plain object."""

    parameter: Parameter
    unpacked: str
    is_sequence: bool = False
    # What writes it ahead of its table, and the call that then adds it.
    written: str = ""
    added: str = ""
    may_be_absent: bool = False


@dataclass(frozen=True)
class Plain:
    name: str
    # The name of InitFromObj's parameter.
    argument: str
    attributes: list[Attribute]
    # A struct's bytes, as an expression.
    packed: str = ""


@dataclass(frozen=True)
class Record:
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
    plain: Plain | None


@dataclass(frozen=True)
class Enum:
    name: str
    doc: list[str]
    members: dict[str, int]
    creator: str
    # For a union: the plain class of each tag.
    classes: dict[int, str]


@dataclass(frozen=True)
class Call:
    name: str
    path: str
    wire_name: str
    kind: str
    parameter: str
    request: str
    response: str


@dataclass(frozen=True)
class Service:
    name: str
    path: str
    calls: list[Call]
