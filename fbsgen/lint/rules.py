"""The rules. Their ids are public, and docs/reference/lint-rules.md has a line for each.

The checks are elsewhere, so that reading the config does not import them.
"""

from dataclasses import dataclass

from fbsgen.breaking.rules import RULES as BREAKING_RULES
from fbsgen.diagnostics import Rule

# The hazard that each rule finds. These rules are on unless they are ignored.
_DEFAULT = {
    "duplicate-type": "no schema can include both files, and code generated from the two may clash",
    "duplicate-identifier": "a buffer of one table passes the identifier check of the other",
    "missing-include": "the file does not compile alone, or when its includer changes",
    "unused-include": "the file depends on another for no reason",
    "enum-nearly-full": "there is little room for new members, and a wider type breaks stored data",
    "field-case": "generators derive each language's names from snake_case",
    "type-case": "most generators use a type's name as that of a class",
}
# These rules are off unless they are selected.
_OPTIONAL = {
    "explicit-ids": "moving or inserting a field silently changes the ids of others",
    "missing-doc": "the generated code and reference pages do not say what it means",
    "struct-padding": "every stored value wastes bytes, and a struct can never change",
    "required-field": "the field can never be dropped, as old readers refuse data without it",
    "missing-identifier": "a buffer of another schema may verify as one of this",
}

RULES = {id_: Rule(id_, "lint", text) for id_, text in (_DEFAULT | _OPTIONAL).items()}
# What a waiver may name, whichever command reads it.
WAIVABLE = (*RULES, *BREAKING_RULES)


@dataclass(frozen=True)
class LintSettings:
    """What `[tool.fbsgen.lint]` says."""

    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()

    @property
    def enabled(self) -> set[str]:
        return {*_DEFAULT, *self.select} - self.ignore
