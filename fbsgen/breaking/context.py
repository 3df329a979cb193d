"""The state of a comparison: its findings, and the types that it has paired."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fbsgen import ir
from fbsgen.breaking.rules import RESPELT, RULES
from fbsgen.breaking.version import Version, folded
from fbsgen.diagnostics import Diagnostic, Rule, Source, Span, diagnose
from fbsgen.waivers import Waivers

TypeKey = tuple[Path, str]
WaiversOf = Callable[[Source], Waivers]


def key_of(item: ir.Ref | ir.Declaration) -> TypeKey:
    return item.file, item.name if isinstance(item, ir.Ref) else item.full_name


class Context:
    def __init__(self, old: Version, new: Version, waivers_of: WaiversOf) -> None:
        self.old = old
        self.new = new
        self._waivers_of = waivers_of
        self.findings: list[Diagnostic] = []
        # The pairs of an old and a new type that have yet to be compared.
        self.queue: list[tuple[TypeKey, TypeKey]] = []
        # For each old type, the new types that are used where it was.
        self.successors: dict[TypeKey, set[TypeKey]] = {}
        self.matched_new: set[TypeKey] = set()

    def report(self, rule_id: str, span: Span, message: str) -> None:
        if not self._is_waived(rule_id, span):
            self._add(RULES[rule_id], span, message)

    def report_removal(
        self, rule_id: str, span: Span, message: str, holder: ir.Node | ir.File | None
    ) -> None:
        """What is removed has no line, so a waiver may stand in what held it.

        `holder` is that declaration or file in the new version, if it is still there.
        """
        if holder:
            source = holder.span.source
            if self._waivers_of(source).stand_in(rule_id, holder.span):
                return
            if span.source is not source:
                # The place is in the old version, whose waivers were for earlier changes.
                self._add(RULES[rule_id], span, message)
                return
        self.report(rule_id, span, message)

    def report_rename(
        self, rule_id: str, old: ir.Node, new: ir.Node, label: str
    ) -> None:
        rules = RESPELT if folded(old.name) == folded(new.name) else RULES
        if not self._is_waived(rule_id, new.span):
            self._add(rules[rule_id], new.span, f"{label} was called '{old.name}'")

    def _is_waived(self, rule_id: str, span: Span) -> bool:
        return self._waivers_of(span.source).cover(rule_id, span)

    def _add(self, rule: Rule, span: Span, message: str) -> None:
        severity = "error" if rule.kind == "wire" else "warning"
        finding = diagnose(span, message, rule.effect)
        self.findings.append(replace(finding, severity=severity, rule=rule))

    def pair(self, old: ir.Ref | ir.Declaration, new: ir.Ref | ir.Declaration) -> None:
        successors = self.successors.setdefault(key_of(old), set())
        if key_of(new) not in successors:
            successors.add(key_of(new))
            self.matched_new.add(key_of(new))
            self.queue.append((key_of(old), key_of(new)))

    def is_another_type(self, old: ir.Element, new: ir.Element) -> bool:
        """Whether `new` cannot be `old` renamed, as both versions have one of them."""
        if not (isinstance(old, ir.Ref) and isinstance(new, ir.Ref)):
            return False
        return any(self._in_other_version(old, new))

    def same_storage(self, old: ir.Element, new: ir.Element) -> bool:
        """Whether two elements are stored alike.

        Declarations that they name are not compared here, but queued as a pair.
        """
        if isinstance(old, ir.Ref) and isinstance(new, type(old)):
            # Two types that are each in both versions are not one that was renamed.
            if all(self._in_other_version(old, new)):
                return False
            self.pair(old, new)
            return True
        return (ir.scalar_of(old) or old) == (ir.scalar_of(new) or new)

    def _in_other_version(self, old: ir.Ref, new: ir.Ref) -> tuple[bool, bool]:
        if old.name == new.name:
            return False, False
        return (
            self.new.has_type(old, self.old, besides=new.name),
            self.old.has_type(new, self.new, besides=old.name),
        )
