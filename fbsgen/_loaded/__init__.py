"""The parent of the packages that `fbsgen.load` makes. Stored pickles name it.

A package is called `<schema>_<n>`, for the n-th load of that schema in the process.
So a pickle finds its very classes in the process that made it. A process that has
loaded the schema fewer than n times opens the pickle with its latest load instead.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

# By schema: how often it has been loaded, and the names that stand for its latest load.
_counts: dict[str, int] = {}
_stand_ins: dict[str, list[str]] = {}
_loading = threading.RLock()


@contextmanager
def next_package(schema: str) -> Iterator[str]:
    """The name under which the block imports one more package of a schema."""
    with _loading:
        for name in _stand_ins.pop(schema, ()):
            sys.modules.pop(name, None)
        count = _counts.get(schema, 0) + 1
        yield f"{__name__}.{schema}_{count}"
        _counts[schema] = count


def alias_package(package: str, alias: str) -> list[str]:
    """Let a package and its modules be imported by other names, and return those."""
    aliases = {
        alias + name.removeprefix(package): module
        for name, module in sys.modules.copy().items()
        if name == package or name.startswith(f"{package}.")
    }
    sys.modules.update(aliases)
    return list(aliases)


def _schema_of(package: str) -> str:
    return package.removeprefix(f"{__name__}.").rpartition("_")[0]


class _StandInFinder(MetaPathFinder, Loader):
    """Answers with the latest load when a pickle names one that this process lacks."""

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        schema = _schema_of(name)
        if name.rpartition(".")[0] != __name__ or not schema:
            return None
        if schema not in _counts:
            raise ModuleNotFoundError(
                f"the pickle holds a type of the schema {schema.rpartition('_')[0]!r},"
                " which this process has not loaded, or only with other types or"
                " fields: call fbsgen.load on the same schema first",
                name=name,
            )
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        schema = _schema_of(module.__name__)
        latest = f"{__name__}.{schema}_{_counts[schema]}"
        _stand_ins.setdefault(schema, []).extend(alias_package(latest, module.__name__))


sys.meta_path.append(_StandInFinder())
