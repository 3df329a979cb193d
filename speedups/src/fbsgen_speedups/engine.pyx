# The `Engine` protocol of `fbs_support`.


@cython.final
@cython.no_gc
cdef class Engine(Support):
    """The native engine for one copy of `fbs_support`, given its Python engine."""

    NAME = "native"

    @property
    def ReaderBase(self):
        return ReaderBase

    @property
    def VectorBase(self):
        return VectorBase

    def use_vectors(self, *classes):
        if len(classes) != 4 or not all([issubclass(c, VectorBase) for c in classes]):
            raise TypeError("expected the four classes of vectors")
        # An import calls this. Waiting for the planning lock could deadlock with a
        # thread that holds that lock, and waits for the import.
        with cython.critical_section(self):
            if self.vector_classes is None:
                self.vector_classes = classes
        classes[0]._engine = self

    def shortcut(self, job):
        def decorate(method):
            shortcut = self.shortcuts[job] = Shortcut(job, method)
            return shortcut

        return decorate

    def stream(self, codec, fallback, source, is_file, verifies, checks, max_size):
        try:
            return Stream(codec, fallback, source, is_file, verifies, checks, max_size)
        except Declined:
            return fallback

    def table_codec(self, table):
        return Codec(self, table)

    def struct_codec(self, struct):
        return Codec(self, struct)

    def scalar_adder(self, scalar):
        return ScalarAdder(self, scalar).add

    @declinable
    def copy_runs(self, target, target_starts, source, source_starts, sizes):
        copy_each_run(target, target_starts, source, source_starts, sizes)

    def record_ends(self, bytes block not None, start, max_size):
        return find_record_ends(block, start, max_size)

    @declinable
    def checksum(self, data):
        return checksum_of(data)

    @declinable
    def join_messages(self, list messages not None, first, stop, gap, limit):
        return join_bytes(messages, first, stop, gap, limit)

    @declinable
    def locate_fields(self, buf, tables, offsets):
        return locate_each_field(buf, tables, offsets)

    @declinable
    def load_values(self, buf, positions, bytes absent not None, values):
        return load_each_value(buf, positions, absent, values)

    @declinable
    def locate_runs(self, buf, positions, width, starts, counts):
        return locate_each_run(buf, positions, width[0], width[1], starts, counts)

    def _in_python(self, name):
        self.fallbacks += 1
        return getattr(self.python_engine, name)


@cython.final
@cython.no_gc
cdef class ScalarAdder:
    cdef Number number

    def __cinit__(self, Support support not None, scalar):
        self.number = support.number(scalar)

    @declinable
    def add(self, builder, slot, value, default_value, label):
        add_scalar(self.number, builder, slot, value, default_value)

    def _in_python(self, name):
        self.number.support.fallbacks += 1
        return self.number.support.python_engine.scalar_adder(self.number.descriptor)
