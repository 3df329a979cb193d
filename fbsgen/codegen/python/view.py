"""What the templates lay out. Every string here is finished Python source."""

from dataclasses import dataclass, field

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
class Call:
    function: str
    arguments: list[str]

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"


@dataclass(frozen=True)
class Number:
    """The read of a scalar. An enum's `members` turn the number into one of them."""

    function: str
    members: str


@dataclass(frozen=True)
class Accessor:
    """A reader's property. `position` is a table's slot, or an offset in a struct."""

    name: str
    annotation: str
    doc: Doc
    position: int
    read: Number | Call
    # What an absent field gives instead of None.
    fallback: str = ""
    # What the setter takes, if there is one.
    assigned: str = ""

    @property
    def is_number(self) -> bool:
        return isinstance(self.read, Number)


@dataclass(frozen=True)
class Reader:
    accessors: list[Accessor]
    property: str


@dataclass(frozen=True)
class Adder:
    name: str
    annotation: str
    doc: Doc
    add: Call


@dataclass(frozen=True)
class VectorHelper:
    name: str
    slot: int
    annotation: str
    doc: Doc
    sortable: bool


@dataclass(frozen=True)
class Builder:
    reader: str
    # The builtins that its signatures use, each as this class must spell it.
    builtins: dict[str, str]
    parameters: list[Variable] = field(default_factory=list)
    adders: list[Adder] = field(default_factory=list)
    vectors: list[VectorHelper] = field(default_factory=list)


@dataclass(frozen=True)
class Compound:
    is_struct: bool
    name: str
    doc: Doc
    description: str
    arguments: list[str]
    fields: list[Call]
    attributes: list[Variable]
    # What the object's constructor takes, if that is more than its attributes hold.
    constructor: list[Variable]
    reader: Reader
    builder: Builder


@dataclass(frozen=True)
class Module:
    header: str
    doc: Doc
    hides_annotations: bool
    imports_builtins: bool
    imports: list[str]
    format_check: str
    # In an import cycle these follow the enums, which other modules need at once.
    late_imports: list[str]
    # The objects with which the imported modules describe their types.
    imported_types: list[str]
    enums: list[Enum]
    unions: list[Union]
    compounds: list[Compound]
    aliases: dict[str, str]
    union_aliases: dict[str, list[str]]
