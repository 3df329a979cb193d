"""Which files each file reaches, and which of its includes it can do without.

A set of files is an integer with one bit for each, so that a large project is quick.
"""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_

from fbsgen.frontend import syntax
from fbsgen.lint.files import FileSet, Identity, LintFile, Use


class IncludeGraph:
    def __init__(self, file_set: FileSet) -> None:
        self._file_set = file_set
        files = file_set.files.values()
        self._bits = {key: 1 << n for n, key in enumerate(file_set.by_identity)}
        # Each file itself, and all that it includes, however indirectly.
        self._reach = dict(self._bits)
        # A file comes after those that it includes, so only a cycle takes more rounds.
        has_grown = True
        while has_grown:
            has_grown = False
            for file in files:
                reach = self._reach[file.identity] | self._included_by(file)
                has_grown |= reach != self._reach[file.identity]
                self._reach[file.identity] = reach
        self._in_cycles = self._set_of(
            file.identity
            for file in files
            if self._included_by(file) & self._bits[file.identity]
        )
        self._faulty = self._set_of(file.identity for file in files if file.has_faults)
        # For each file that lacks an include, the files that it has to get elsewhere.
        self._lacking = {
            file.identity: self._providers_of(unmet)
            for file in files
            if (unmet := self.unmet_uses(file))
        }

    def unmet_uses(self, file: LintFile) -> list[Use]:
        """What the file uses although its own includes do not lead there."""
        reach, uses = self._reach[file.identity], self._file_set.uses[file]
        return [use for use in uses if not reach & self._set_of(use.providers)]

    def unused_includes(self, file: LintFile) -> Iterator[syntax.Name]:
        """The includes that the file can lose, one by one or all at once."""
        used = self._providers_of(self._file_set.uses[file])
        # What the file includes directly needs no second way there.
        indirect = used & ~self._set_of(file.includes.values())
        to_reach = indirect | self._pinned(file)
        for name, included in file.includes.items():
            if not (self._bits[included] & used or self._reach[included] & to_reach):
                yield name

    def _pinned(self, file: LintFile) -> int:
        """More files that the file may depend on, although it uses nothing of them."""
        # It is not known what a faulty file declares.
        pinned = self._faulty
        # Whether a cycle compiles may depend on the file at which it is entered.
        reaches = (self._reach[key] for key in file.includes.values())
        if sum(bool(reach & self._in_cycles) for reach in reaches) > 1:
            pinned |= self._in_cycles
        # An included file that lacks an include may rely on one of this file's.
        for key, lacked in self._lacking.items():
            if self._bits[key] & self._reach[file.identity]:
                pinned |= self._bits[key] | lacked
        # Compiled alone, the file may find another type of that name in its includes.
        for use in self.unmet_uses(file):
            pinned |= self._set_of(self._file_set.namesakes(use.name))
        return pinned

    def _providers_of(self, uses: Iterable[Use]) -> int:
        return self._set_of(provider for use in uses for provider in use.providers)

    def _included_by(self, file: LintFile) -> int:
        return reduce(or_, (self._reach[key] for key in file.includes.values()), 0)

    def _set_of(self, files: Iterable[Identity]) -> int:
        return reduce(or_, (self._bits[key] for key in files), 0)
