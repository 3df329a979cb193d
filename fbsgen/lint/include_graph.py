"""Which files each file reaches, and which includes the files cannot do without.

A set of files is an integer with one bit for each, so that a large project is quick.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from fbsgen.frontend import syntax
from fbsgen.lint.files import FileSet, Identity, LintFile, Use


class IncludeGraph:
    def __init__(self, file_set: FileSet) -> None:
        self._file_set = file_set
        self._files = list(file_set.files.values())
        self._bits = {key: 1 << n for n, key in enumerate(file_set.by_identity)}
        # Each file itself, and all that it includes, however indirectly.
        self._reach = dict(self._bits)
        # A file comes after those that it includes, so only a cycle takes more rounds.
        has_grown = True
        while has_grown:
            has_grown = False
            for file in self._files:
                reach = self._reach[file.identity] | self._included_by(file)
                has_grown |= reach != self._reach[file.identity]
                self._reach[file.identity] = reach

    def is_met(self, file: LintFile, use: Use) -> bool:
        """Whether the file's own includes lead to what it uses."""
        return bool(self._reach[file.identity] & self._set_of(use.providers))

    def needed_includes(self) -> set[tuple[Identity, str]]:
        """The includes that must stay, each as a file and the name that it gives.

        All others can be removed, one by one or all at once. For that, each file
        gets one chain of includes to everything that it uses.
        """
        # What each file has to reach, for its own sake or for that of an includer.
        wanted: dict[Identity, int] = defaultdict(int)
        for file in self._files:
            wanted[file.identity] |= self._needs(file)
        pinned = self._pinned(_union(wanted.values()))
        needed = set()
        # A file reaches more than any that it includes, so it comes before them.
        for file in sorted(self._files, key=self._reach_count, reverse=True):
            for name, passed_on in self._chains(file, wanted[file.identity], pinned):
                needed.add((file.identity, name.text))
                wanted[file.includes[name]] |= passed_on
        return needed

    def _chains(
        self, file: LintFile, wanted: int, pinned: int
    ) -> Iterator[tuple[syntax.Name, int]]:
        """The includes that a file keeps, each with the files that it must lead to."""

        def stays(name: syntax.Name) -> bool:
            included = file.includes[name]
            is_wanted = self._bits[included] & wanted
            return bool(gathers or is_wanted or self._reach[included] & pinned)

        gathers = _only_gathers(file.tree)
        left = wanted & ~self._set_of((file.identity, *file.includes.values()))
        # The includes that stay anyway go first, as they may lead to all the rest.
        for name in sorted(file.includes, key=stays, reverse=True):
            served = left & self._reach[file.includes[name]]
            left &= ~served
            if served or stays(name):
                yield name, served

    def _pinned(self, used: int) -> int:
        """The files to which every chain of includes must stay.

        With a missing include or a cycle, it matters whether and when files are
        read. If no chain to those files is cut, they are read in the same order.
        """
        pinned = 0
        for file in self._files:
            bit, reach = self._bits[file.identity], self._reach[file.identity]
            if file.has_faults or file.tree.arguments_of("data"):
                # It is not known what the faulty text or the JSON object uses.
                pinned |= reach
            if file.relies_on_entry:
                # Without its includer, it may not find its own includes.
                pinned |= bit
            if self._included_by(file) & bit:
                pinned |= bit | reach & used
            for use in self._file_set.uses[file]:
                if not self.is_met(file, use):
                    pinned |= bit | self._set_of(use.providers)
        return pinned

    def _needs(self, file: LintFile) -> int:
        uses = self._file_set.uses[file]
        used = _union(self._set_of(use.providers) for use in uses)
        return used & self._reach[file.identity]

    def _included_by(self, file: LintFile) -> int:
        return _union(self._reach[included] for included in file.includes.values())

    def _reach_count(self, file: LintFile) -> int:
        return self._reach[file.identity].bit_count()

    def _set_of(self, files: Iterable[Identity]) -> int:
        return _union(self._bits[file] for file in files)


def _union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _only_gathers(tree: syntax.File) -> bool:
    has_declarations = any(isinstance(item, syntax.Item) for item in tree.statements)
    return not (has_declarations or tree.arguments_of("root_type"))
