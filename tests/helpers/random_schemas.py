"""Seeded random schemas, using every construct that reaches the wire."""

SCALARS = ["bool", "byte", "ubyte", "short", "ushort", "int", "uint", "long", "ulong"]
SCALARS += ["float", "double"]
_ALIGNMENTS = dict(zip(SCALARS, (1, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8), strict=True))
_INTEGERS = SCALARS[1:9]


class RandomSchema:
    """`long_names` stretches names, so that lines have to be broken."""

    def __init__(self, rng, namespace, long_names=False, offset64=False):
        self.rng, self.long_names, self.offset64 = rng, long_names, offset64
        self.lines = [f"namespace {namespace};"]
        self.alignments = dict(_ALIGNMENTS)
        self.enums = {}
        self.structs = []
        # flatc's C++ does not compile for a 64-bit vector of structs with a key.
        self.unkeyed_structs = []
        self.unions = []
        self.tables = [self._name("Table", n) for n in range(rng.randint(2, 5))]
        for number in range(rng.randint(1, 3)):
            self._enum(self._name("Enum", number))
        for number in range(rng.randint(1, 4)):
            self._struct(self._name("Struct", number))
        for number in range(rng.randint(1, 2)):
            self._union(self._name("Union", number))
        for index, name in enumerate(self.tables):
            self._table(name, is_root=index == 0)
        self.lines.append(f"root_type {self.tables[0]};")
        if rng.random() < 0.5:
            self.lines.append('file_identifier "RAND";')
        self.text = "\n".join(self.lines) + "\n"

    def _name(self, stem, number):
        return f"{stem}{'x' * self.rng.randrange(70) * self.long_names}{number}"

    def _enum(self, name):
        rng = self.rng
        flags = rng.random() < 0.3
        base = rng.choice(_INTEGERS[1::2] if flags else _INTEGERS)
        numbers = [0, *sorted(rng.sample(range(1, 8 if flags else 100), 3))]
        members = [self._name("V", number) for number in numbers]
        self.enums[name], self.alignments[name] = members, _ALIGNMENTS[base]
        body = ", ".join(f"{m} = {n}" for m, n in zip(members, numbers, strict=True))
        self.lines.append(f"enum {name} : {base} {'(bit_flags)' * flags} {{ {body} }}")

    def _struct(self, name):
        rng, fields, alignment = self.rng, [], 1
        for index in range(rng.randint(1, 4)):
            type_ = rng.choice([*SCALARS, *self.enums, *self.structs])
            alignment = max(alignment, self.alignments[type_])
            key = "(key)" * (not index and type_ in _INTEGERS and rng.random() < 0.5)
            if not key and rng.random() < 0.25:
                type_ = f"[{type_}:{rng.randint(1, 3)}]"
            fields.append(f"{self._name('m', index)}:{type_}{key};")
        forced = ""
        if rng.random() < 0.2:
            alignment = max(alignment, rng.choice([8, 16, 32]))
            forced = f"(force_align: {alignment})"
        self.structs.append(name)
        if "(key)" not in fields[0]:
            self.unkeyed_structs.append(name)
        self.alignments[name] = alignment
        self.lines.append(f"struct {name} {forced} {{ {' '.join(fields)} }}")

    def _union(self, name):
        choices = [*self.tables, *self.structs, "string"]
        types = self.rng.choices(choices, k=self.rng.randint(1, 6))
        members = (f"{self._name('M', n)}:{type_}" for n, type_ in enumerate(types))
        self.unions.append(name)
        self.lines.append(f"union {name} {{ {', '.join(members)} }}")

    def _table(self, name, is_root):
        rng = self.rng
        fields = [self._field() for _ in range(rng.randint(8 * is_root, 14))]
        if rng.random() < 0.4:
            fields.append((rng.choice(["string", *_INTEGERS]), ["key"]))
        if rng.random() < 0.3:
            last_id = -1
            for type_, attributes in rng.sample(fields, len(fields)):
                last_id += 2 if "Union" in type_ else 1
                attributes.append(f"id: {last_id}")
        self.lines.append(
            f"table {name} {'(original_order)' * (rng.random() < 0.2)} {{"
        )
        for index, (type_, attributes) in enumerate(fields):
            listed = f"({', '.join(attributes)})" if attributes else ""
            self.lines.append(f"  {self._name('fieldName', index)}:{type_} {listed};")
        self.lines.append("}")

    def _field(self):
        rng = self.rng
        kinds = [SCALARS, SCALARS, list(self.enums), ["string"], self.structs]
        type_ = rng.choice(rng.choice([*kinds, self.tables, self.unions]))
        attributes, roll = [], rng.random()
        is_leaf = type_ in self.alignments or type_ == "string"
        if roll < 0.04:
            return "[ubyte]", [f'nested_flatbuffer: "{rng.choice(self.tables)}"']
        if roll < 0.4:
            if type_ in SCALARS and rng.random() < 0.3:
                attributes.append(f"force_align: {rng.choice([8, 16, 32])}")
            if self.offset64 and type_ in SCALARS[1:] + self.unkeyed_structs:
                attributes.append(rng.choice(["offset64", "vector64"]))
            type_ = f"[{type_}]"
        elif type_ in SCALARS or type_ in self.enums:
            return type_ + self._default(type_), ["deprecated"] * (roll > 0.95)
        elif type_ == "string" and roll > 0.7:
            attributes.append("offset64" if self.offset64 else "shared")
        return type_, attributes + ["required"] * (is_leaf and rng.random() < 0.15)

    def _default(self, type_):
        if type_ in self.enums:
            choices = self.enums[type_]
        elif type_ in ("float", "double"):
            choices = ["1.5", "-0.1", "inf", "3"]
        else:
            choices = ["true"] if type_ == "bool" else ["1", "100"]
        default = self.rng.choice([None, None, "null", self.rng.choice(choices)])
        return f" = {default}" if default else ""
