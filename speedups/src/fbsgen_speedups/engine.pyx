# The `Engine` protocol of `fbs_support`. As in the codecs, Python words every error.


@cython.final
@cython.no_gc
cdef class Engine(Support):
    """The native engine for one copy of `fbs_support`, given its Python engine."""

    # By the arguments of a vector helper: the field that they describe.
    cdef dict vector_fields

    NAME = "native"

    def __cinit__(self, python_engine):
        self.vector_fields = {}

    @property
    def ReaderBase(self):
        return ReaderBase

    @property
    def VectorBase(self):
        return VectorBase

    def use_vectors(self, *classes):
        if len(classes) != 4 or not all([issubclass(c, VectorBase) for c in classes]):
            raise TypeError("expected the four classes of vectors")
        with self.planning_lock:
            if self.vector_classes is None:
                self.vector_classes = classes
                classes[0]._engine = self

    def shortcut(self, job):
        return lambda method: Shortcut(job, method)

    def table_codec(self, table):
        return Codec(self, table)

    def struct_codec(self, struct):
        return Codec(self, struct)

    def scalar_adder(self, scalar):
        return ScalarAdder(self, scalar).add

    def start_table(self, builder, slot_count):
        try:
            start_step(self, builder, slot_count)
            return
        except GIVE_UP:
            pass
        self.python().start_table(builder, slot_count)

    def add_offset(self, builder, slot, offset, label):
        try:
            offset_step(self, builder, slot, offset)
            return
        except GIVE_UP:
            pass
        self.python().add_offset(builder, slot, offset, label)

    def add_struct(self, builder, slot, value, cls, label):
        try:
            struct_step(self, builder, slot, value, cls)
            return
        except GIVE_UP:
            pass
        self.python().add_struct(builder, slot, value, cls, label)

    def require(self, builder, slot, label):
        try:
            require_step(builder, slot)
            return
        except GIVE_UP:
            pass
        self.python().require(builder, slot, label)

    def pair_union(self, builder, slot, tag_size, label):
        try:
            pair_step(self, builder, slot, tag_size)
            return
        except GIVE_UP:
            pass
        self.python().pair_union(builder, slot, tag_size, label)

    def end_table(self, builder, label):
        try:
            return end_step(self, builder)
        except GIVE_UP:
            pass
        return self.python().end_table(builder, label)

    def create_vector(self, builder, values, kind, type_, label, sort=True, **options):
        try:
            field = self.vector_field(kind, type_, options)
            return vector_step(field, kind == UNION_TAG_VECTOR, builder, values, sort)
        except GIVE_UP:
            pass
        return self.python().create_vector(
            builder, values, kind, type_, label, sort=sort, **options
        )

    # These pair with the runtime's own slow calls, or are too rare to be worth more.

    def start_vector(self, *arguments, **options):
        return self.python_engine.start_vector(*arguments, **options)

    def add_offset64(self, builder, slot, offset, label):
        self.python_engine.add_offset64(builder, slot, offset, label)

    def add_vector64(self, builder, slot, offset, label):
        self.python_engine.add_vector64(builder, slot, offset, label)

    def copy_runs(self, target, target_starts, source, source_starts, sizes):
        try:
            copy_each_run(target, target_starts, source, source_starts, sizes)
            return
        except GIVE_UP:
            pass
        self.python().copy_runs(target, target_starts, source, source_starts, sizes)

    cdef FieldPlan vector_field(self, kind, type_, dict options):
        key = (kind, type_, *options.items()) if options else (kind, type_)
        found = self.vector_fields.get(key)
        if found is None:
            described = self.python_engine.vector_field(kind, type_, "", **options)
            found = self.vector_fields.setdefault(key, FieldPlan(self, described))
        return <FieldPlan>found


@cython.final
@cython.no_gc
cdef class ScalarAdder:
    cdef Support support
    cdef Number number

    def __cinit__(self, Support support not None, scalar):
        self.support, self.number = support, support.number(scalar)

    def add(self, builder, slot, value, default_value, label):
        try:
            scalar_step(self.support, self.number, builder, slot, value, default_value)
            return
        except GIVE_UP:
            pass
        add = self.support.python().scalar_adder(self.number.descriptor)
        add(builder, slot, value, default_value, label)
