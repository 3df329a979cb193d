"""How to write a type's name so that the parser finds that type."""

from collections import Counter
from collections.abc import Sequence

from fbsgen import ir
from fbsgen.frontend.scope import outward
from fbsgen.frontend.symbols import BUILT_IN_TYPES


class Speller:
    """Follows the text from the top, and knows what has been declared so far."""

    def __init__(self, types: Sequence[ir.Declaration]) -> None:
        self._name_counts = Counter(item.name for item in types)
        for compound in types:
            if isinstance(compound, ir.Compound):
                self._name_counts.update(field.name for field in compound.fields)
        self._namespace = ""
        self._enums: set[str] = set()
        self._compounds: set[str] = set()
        # The types that were used before their declaration, by their spelling then.
        self._awaited: dict[str, str] = {}

    def declare(self, item: ir.Declaration) -> None:
        self._namespace = item.namespace
        if isinstance(item, ir.Enum):
            self._enums.add(item.full_name)
        elif isinstance(item, ir.Compound):
            self._compounds.add(item.full_name)
            self._awaited.pop(item.name, None)
            self._awaited.pop(item.full_name, None)

    def element(self, element: ir.Element) -> str:
        if isinstance(element, ir.Ref):
            return self.name(element.name)
        return ir.describe(element)

    def name(self, full_name: str, preferred: str | None = None) -> str:
        """The preferred spelling if it works, or else a short one."""
        parts = full_name.split(".")
        choices = [".".join(parts[start:]) for start in reversed(range(len(parts)))]
        if preferred in choices:
            choices.insert(0, preferred)
        for text in choices:
            if text not in BUILT_IN_TYPES and self._meaning(text) == full_name:
                return text
        if full_name in self._enums or full_name in self._compounds:
            return full_name
        text = self._early_spelling(full_name, preferred)
        self._awaited.setdefault(text, full_name)
        return text

    def _early_spelling(self, full_name: str, preferred: str | None) -> str:
        """Before its declaration, a type has only its full name and its bare one."""
        namespace, _, bare = full_name.rpartition(".")
        if preferred == full_name or bare in BUILT_IN_TYPES or self._meaning(bare):
            return full_name
        is_unique = self._name_counts[bare] == 1
        if is_unique and (namespace == self._namespace or preferred == bare):
            return bare
        return bare if self._meaning(full_name) else full_name

    def _meaning(self, text: str) -> str | None:
        visible = list(outward(self._namespace, text))
        for name in visible:
            if name in self._enums:
                return name
        if text in self._awaited:
            return self._awaited[text]
        for name in visible:
            if name in self._compounds or name in self._awaited:
                return self._awaited.get(name, name)
        return None
