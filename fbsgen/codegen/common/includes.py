"""The files that one schema is made of."""

from fbsgen import ir


def files_of(schema: ir.Schema, entry: ir.File) -> list[ir.File]:
    """The entry and all that it includes, however indirectly, in the schema's order."""
    reached, waiting = {entry.path}, [entry]
    while waiting:
        for path in set(waiting.pop().includes) - reached:
            reached.add(path)
            waiting.append(schema.files[path])
    return [file for path, file in schema.files.items() if path in reached]
