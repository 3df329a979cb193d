"""The view of an enum or a union."""

from fbsgen import ir
from fbsgen.codegen.common import literals
from fbsgen.codegen.python import names, view
from fbsgen.codegen.python.scope import RUNTIME, Module, Scope, description_name


def enum_view(enum: ir.Enum, module: Module) -> view.Enum:
    name = module.package.type_name(enum.file, enum.full_name)
    spelled = names.member_names(enum)
    first_names: dict[int, str] = {}
    members = []
    for member in enum.members:
        own = spelled[member.name]
        first = first_names.setdefault(member.value, own)
        shift = f"1 << {member.value.bit_length() - 1}"
        value = (
            first if first != own else shift if enum.bit_flags else str(member.value)
        )
        members.append(view.Variable(own, "", value, literals.docstring(member.doc)))
    return view.Enum(
        name=name,
        doc=literals.docstring(enum.doc),
        base=f"{RUNTIME}.{'Flags' if enum.bit_flags else 'Enum'}",
        members=members,
        description=description_name(name),
        arguments=[
            literals.string(enum.full_name),
            name,
            f"{RUNTIME}.{enum.underlying.name}",
            *(
                f"{new}={literals.string(old)}"
                for old, new in spelled.items()
                if old != new
            ),
        ],
    )


def union_view(union: ir.Union, module: Module) -> view.Union:
    name = module.package.type_name(union.file, union.full_name)
    spelled, scope = names.member_names(union), Scope(module)
    members = [
        (
            f"{name}.{spelled[member.name]}",
            scope.type(type_) if isinstance(type_, ir.Ref) else f"{RUNTIME}.STRING",
        )
        for member in union.members
        if (type_ := member.type)
    ]
    return view.Union(module.private_name("union", f"{name}_members"), name, members)
