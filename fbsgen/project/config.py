"""Settings from `pyproject.toml`: ours, and black's line length."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomllib

from fbsgen.breaking.rules import RULES as BREAKING_RULES
from fbsgen.codegen.python.externs import package_name_fault
from fbsgen.diagnostics import (
    Report,
    SchemaError,
    Source,
    Span,
    diagnose,
    did_you_mean,
    file_error,
    reason,
)
from fbsgen.frontend.limits import MAX_FILE_BYTES
from fbsgen.frontend.provider import DISK, FileProvider, read_file
from fbsgen.lint.rules import RULES as LINT_RULES
from fbsgen.lint.rules import LintSettings
from fbsgen.project.target import Target

FILE_NAME = "pyproject.toml"

_TARGET_KEYS = ("schemas", "output", "include", "exclude", "extern", "support")
_TOP_KEYS = (*_TARGET_KEYS, "targets", "breaking", "lint")
_BREAKING_KEYS = ("ignore",)
_LINT_KEYS = ("select", "ignore")
_RULES: dict[str, Collection[str]] = {"breaking": BREAKING_RULES, "lint": LINT_RULES}
_NOT_TEXT = re.compile(r"[\0\udc80-\udcff]")
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)")


@dataclass(frozen=True)
class Config:
    targets: tuple[Target, ...] = ()
    # The rules that `breaking` passes over.
    ignored_rules: frozenset[str] = frozenset()
    lint: LintSettings = field(default_factory=LintSettings)


def nearest_config(folder: Path) -> Config:
    path = nearest_config_file(folder)
    return read_config(path) if path else Config()


def nearest_config_file(folder: Path) -> Path | None:
    files = (parent / FILE_NAME for parent in (folder, *folder.parents))
    return next(filter(os.path.isfile, files), None)


def read_config(path: Path, provider: FileProvider = DISK) -> Config:
    return _Reader(path, provider).config()


def black_line_length(folder: Path) -> int | None:
    """Return the line length that black would use in a folder, if a project sets one."""
    path = black_config(folder)
    return _Reader(path).line_length() if path else None


def black_config(folder: Path) -> Path | None:
    """Search upward for black's settings, as it does, but not past a repository."""
    for parent in (folder, *folder.parents):
        path = parent / FILE_NAME
        if os.path.isfile(path) and "black" in _Reader(path).tools:
            return path
        if os.path.exists(parent / ".git"):
            break
    return None


def named_project(folder: Path) -> tuple[str, Path] | None:
    """Return the name and top folder of the project around a folder, if it is named."""
    for parent in (folder, *folder.parents):
        # A file that cannot be read is reported where its settings are needed.
        with suppress(SchemaError):
            match _Reader(parent / FILE_NAME).document:
                case {"project": {"name": str(name)}} if re.fullmatch(r"[\w.-]+", name):
                    return name, parent
                case _:
                    return None
    return None


class _Reader:
    """Checks one `pyproject.toml`, and points at the place of each fault."""

    def __init__(self, path: Path, provider: FileProvider = DISK) -> None:
        self._path = path
        self._report = Report()
        name, data = provider.name_of(path), read_file(provider, path, MAX_FILE_BYTES)
        self._source = Source.decode(name, data)
        # Unlike in a schema, even the comments must be valid text.
        if found := _NOT_TEXT.search(self._source.text):
            span = Span(self._source, *found.span())
            hint = "save the file as UTF-8"
            raise SchemaError([diagnose(span, "this is not UTF-8 text", hint)])
        self.document = self._parse()
        tools = self.document.get("tool")
        self.tools: dict[str, Any] = tools if isinstance(tools, dict) else {}

    def line_length(self) -> int | None:
        black = self._table(self.tools["black"], "black", known=None)
        key = "line_length" if "line_length" in black else "line-length"
        if key in black and not re.fullmatch("[1-9][0-9]*", str(black[key])):
            self._error(key, f"black's '{key}' must be a positive integer")
        self._report.raise_if_any()
        return int(black[key]) if key in black else None

    def config(self) -> Config:
        top = self._table(self.tools.get("fbsgen", {}), "fbsgen", _TOP_KEYS)
        tables = [top] if top.keys() & _TARGET_KEYS else []
        listed = top.get("targets", [])
        if not isinstance(listed, list):
            self._error("targets", "write each target as [[tool.fbsgen.targets]]")
            listed = []
        tables += [self._table(table, "targets", _TARGET_KEYS) for table in listed]
        breaking = self._table(top.get("breaking", {}), "breaking", _BREAKING_KEYS)
        ignored = self._rules(breaking, "ignore", "breaking")
        lint = self._table(top.get("lint", {}), "lint", _LINT_KEYS)
        settings = LintSettings(
            select=self._rules(lint, "select", "lint"),
            ignore=self._rules(lint, "ignore", "lint"),
        )
        # Stop here, or a misspelt key would be reported again as a missing one.
        self._report.raise_if_any()
        targets = [self._target(table) for table in tables]
        self._report.raise_if_any()
        if len({target.output for target in targets}) < len(targets):
            hint = "list all of its schemas in one target"
            self._error("output", "two targets have the same output", hint)
        self._report.raise_if_any()
        return Config(tuple(targets), ignored, settings)

    def _rules(self, table: dict[str, Any], key: str, command: str) -> frozenset[str]:
        """The rule ids that a key lists, which must be those of the command."""
        listed, known = self._strings(table, key), _RULES[command]
        for rule in (rule for rule in listed if rule not in known):
            owner = next((name for name, ids in _RULES.items() if rule in ids), None)
            hint = owner and f"that is a rule of [tool.fbsgen.{owner}]"
            hint = hint or self._report.suggest(rule, known)
            self._error(rule, f"unknown rule '{rule}'", hint)
        return frozenset(listed)

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self._source.text)
        except tomllib.TOMLDecodeError as error:
            start, place = len(self._source.text), _TOML_PLACE.search(str(error))
            if place and place[1]:
                start = self._source.line_starts[int(place[1]) - 1] + int(place[2]) - 1
            message = f"invalid TOML: {_TOML_PLACE.sub('', reason(error))}"
            char = self._source.text[start : start + 1]
            is_hidden = not (char.isascii() or char.isprintable())
            hint = f"remove the invisible U+{ord(char):04X}" if is_hidden else None
            fault = diagnose(Span(self._source, start, start), message, hint)
            raise SchemaError([fault]) from None
        except RecursionError:
            raise file_error(self._source.name, "the TOML nests too deeply") from None
        except ValueError:
            raise file_error(
                self._source.name, "a number has too many digits"
            ) from None

    def _target(self, table: dict[str, Any]) -> Target:
        output = table.get("output")
        if not (output and isinstance(output, str) and "\0" not in output):
            self._error("output", "a target needs 'output', the path of a folder")
        if not table.get("schemas"):
            self._error("schemas", "a target needs 'schemas', a list of paths")
        folder = self._path.parent
        schemas = [folder / path for path in self._strings(table, "schemas")]
        include = [folder / path for path in self._strings(table, "include")]
        target = Target.of(schemas, folder / str(output), include, self._path)
        target = target.excluding(self._strings(table, "exclude"), folder)
        externs = [
            (folder / path, self._package_name("extern", name))
            for path, name in self._externs(table).items()
        ]
        support = table.get("support")
        return target.sharing(
            externs, None if support is None else self._package_name("support", support)
        )

    def _externs(self, table: dict[str, Any]) -> dict[str, Any]:
        value = table.get("extern", {})
        if isinstance(value, dict):
            return value
        hint = 'write extern = { "../common/schemas" = "common.wire" }'
        self._error("extern", "'extern' must be a table of folders and packages", hint)
        return {}

    def _package_name(self, key: str, value: object) -> str:
        if fault := package_name_fault(value):
            self._error(value if value and isinstance(value, str) else key, fault)
        return str(value)

    def _table(
        self, value: Any, name: str, known: Collection[str] | None
    ) -> dict[str, Any]:
        if not isinstance(value, dict):
            self._error(name, f"'{name}' must be a table")
            return {}
        for key in value:
            if known and key not in known:
                hint = did_you_mean(key, known) or f"the keys are {', '.join(known)}"
                self._error(key, f"unknown key '{key}'", hint)
        return value

    def _strings(self, table: dict[str, Any], key: str) -> list[str]:
        value = table.get(key, [])
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        hint = f'write {key} = ["{value}"]' if isinstance(value, str) else None
        self._error(key, f"'{key}' must be a list of strings", hint)
        return []

    def _error(self, word: str, message: str, hint: str | None = None) -> None:
        """`tomllib` keeps no positions, so look for the word from our section on."""
        text = self._source.text
        section = max(text.find("tool.fbsgen"), 0)
        pattern = re.compile(rf"(?<![\w-]){re.escape(word)}(?![\w-])")
        found = pattern.search(text, section) or pattern.search(text)
        start, end = found.span() if found else (section, section)
        self._report.error(Span(self._source, start, end), message, hint)
