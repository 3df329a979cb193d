"""Observes a folder of modules in flatc's layout, whoever wrote it."""

import ast
import contextlib
import importlib
import inspect
import random
import sys

import flatbuffers

from fbsgen import ir
from fbsgen.codegen.flatc import names


def surface(folder):
    """The public names of each module, with parameters, defaults and constants."""
    modules = (
        p for p in sorted(folder.rglob("*.py")) if p.name != "_fbsgen_support.py"
    )
    return {
        p.relative_to(folder).as_posix(): _names(ast.parse(p.read_text()).body)
        for p in modules
    }


def _names(body):
    found = {}
    for node in body:
        if isinstance(node, ast.ClassDef):
            found[node.name] = _names(node.body)
        elif isinstance(node, ast.FunctionDef):
            known = {"_NAN": float("nan"), "_INF": float("inf")}
            defaults = [repr(eval(ast.unparse(d), known)) for d in node.args.defaults]
            found[node.name] = [argument.arg for argument in node.args.args], defaults
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            value = "NumPy" if node.targets[0].id == "np" else ast.unparse(node.value)
            found[node.targets[0].id] = found.get(value, value)
    return {
        k: v
        for k, v in found.items()
        if k[0] != "_" or k in ("__init__", "__eq__", "__slots__")
    }


@contextlib.contextmanager
def imported(folder):
    """Import from a folder, and forget its modules afterwards."""
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield importlib.import_module
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:
            if (folder / name.partition(".")[0]).with_suffix(".py").exists() or (
                folder / name.partition(".")[0]
            ).is_dir():
                del sys.modules[name]


class _Probe:
    def Init(self, buf, pos):
        self.pos = pos


def observe(value):
    """The types and values that a reader's accessors, or an object's fields, give."""
    kind = type(value).__name__
    if isinstance(value, list):
        return [observe(item) for item in value]
    if kind == "ndarray":
        return kind, value.dtype.str, value.tobytes()
    if isinstance(value, flatbuffers.table.Table):
        return kind, value.Pos
    if hasattr(value, "__dict__"):
        return kind, {name: observe(item) for name, item in vars(value).items()}
    if hasattr(value, "_tab"):
        return kind, observe(value._tab), dict(_accessors(value))
    return kind, repr(value)


def _accessors(reader):
    for name, member in vars(type(reader)).items():
        if not inspect.isfunction(member) or name == "Init":
            continue
        call, parameters = getattr(reader, name), member.__code__.co_varnames
        if member.__code__.co_argcount == 1:
            yield name, observe(call())
        elif parameters[1] == "obj":
            yield name, observe(call(_Probe()))
        else:
            count = getattr(reader, f"{name}Length")()
            absent = getattr(reader, f"{name}IsNone")()
            indexes = (
                [0] if absent else [*range(min(count, 40)), count - 1][: count and 41]
            )
            yield name, [observe(call(index)) for index in indexes]


def build_everything(schema, module_of, seed):
    """The bytes from calling every builder function of every type, twice."""
    rng, builder = random.Random(seed), flatbuffers.Builder(0)

    def number(type_):
        scalar = ir.scalar_of(type_)
        if not scalar.is_integer:
            return (
                rng.choice([0, 0.1, 3])
                if scalar.is_float
                else rng.choice([True, False, 1])
            )
        return rng.choice([0, 1, 100, scalar.minimum, scalar.maximum])

    def leaves(struct, counts=()):
        for field in struct.fields:
            element = field.element
            inner = counts + ((field.length,) if field.is_array else ())
            if isinstance(element, ir.StructRef):
                yield from leaves(schema.struct(element), inner)
            else:
                yield nested(element, inner)

    def nested(type_, counts):
        return (
            [nested(type_, counts[1:]) for _ in range(counts[0])]
            if counts
            else number(type_)
        )

    def create(struct):
        function = getattr(
            module_of(struct.full_name), f"Create{names.method(struct.name)}"
        )
        return function(builder, *leaves(struct))

    def write(table):
        module, offset = module_of(table.full_name), builder.CreateString("child")
        fields = [field for field in table.fields if not field.deprecated]
        for field in (field for field in fields if field.is_vector):
            getattr(module, f"Start{names.method(field.name)}Vector")(builder, 0)
            offset = builder.EndVector()
            if field.nested_root:
                getattr(module, f"Make{names.method(field.name)}VectorFromBytes")(
                    builder, b"abc"
                )
        module.Start(builder)
        for field in rng.sample(fields, len(fields) * 3 // 4):
            add = getattr(module, f"Add{names.method(field.name)}")
            if isinstance(field.element, ir.StructRef) and not field.is_vector:
                add(builder, create(schema.struct(field.element)))
            else:
                add(builder, number(field.element) if field.scalar else offset)
        return module.End(builder)

    last = builder.CreateString("")
    for item in [*schema.types()] * 2:
        builder.ForceDefaults(rng.random() < 0.3)
        if isinstance(item, ir.Compound):
            last = write(item) if isinstance(item, ir.Table) else create(item)
    builder.Finish(last)
    return bytes(builder.Output())
