"""What the templates lay out. Every string here is finished Python source."""

from dataclasses import dataclass

Doc = list[str]


@dataclass(frozen=True)
class Variable:
    """A parameter, a dataclass field or an enum member."""

    name: str
    annotation: str = ""
    value: str = ""
    doc: Doc | None = None


@dataclass(frozen=True)
class Enum:
    name: str
    doc: Doc
    base: str
    members: list[Variable]
    description: str
    arguments: list[str]


@dataclass(frozen=True)
class Union:
    description: str
    tags: str
    members: list[tuple[str, str]]


@dataclass(frozen=True)
class Accessor:
    """A reader's property. `kind` names the template macro for its body."""

    name: str
    annotation: str
    doc: Doc
    kind: str
    place: int
    read: str
    enum: str = ""
    default: str = ""
    assigned: str = ""
    held: str = ""


@dataclass(frozen=True)
class Reader:
    accessors: list[Accessor]
    property: str


@dataclass(frozen=True)
class VectorHelper:
    name: str
    values: str
    sortable: bool


@dataclass(frozen=True)
class Builder:
    parameters: list[Variable]
    adders: list[Variable]
    vectors: list[VectorHelper]
    # The builtins that its signatures use, each as this class must spell it.
    builtins: dict[str, str]


@dataclass(frozen=True)
class Record:
    is_struct: bool
    name: str
    doc: Doc
    description: str
    arguments: list[str]
    fields: list[list[str]]
    attributes: list[Variable]
    reader: Reader
    builder: Builder


@dataclass(frozen=True)
class Module:
    header: str
    doc: Doc
    hides_annotations: bool
    imports_builtins: bool
    imports: list[str]
    # In an import cycle these follow the enums, which other modules need at once.
    late_imports: list[str]
    enums: list[Enum]
    unions: list[Union]
    records: list[Record]
    aliases: dict[str, str]
    union_aliases: dict[str, list[str]]
