"""Prints the findings of `lint` and `breaking`, in the format that `--format` names."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from fbsgen.diagnostics import Diagnostic, SchemaError, printable

# GitHub's runner undoes these escapes in a message. In a property, the characters
# that end one are escaped as well.
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=_PRINTERS,
        default="text",
        help="github prints workflow annotations (default: text)",
    )


def print_findings(
    find: Callable[[Namespace], Sequence[Diagnostic]], options: Namespace
) -> int:
    """Print what a check finds, or the faults that stop it. Return the exit status."""
    try:
        found = find(options)
    except SchemaError as error:
        found = error.diagnostics
    _PRINTERS[options.format](found)
    return int(any(item.severity == "error" for item in found))


def _print_text(diagnostics: Sequence[Diagnostic]) -> None:
    _print_faults(diagnostics)
    print("".join(f"{item}\n" for item in diagnostics if item.rule), end="")


def _print_faults(diagnostics: Sequence[Diagnostic]) -> None:
    """A fault breaks no rule. It goes to stderr, as it does in every command."""
    sys.stderr.write("".join(f"{item}\n" for item in diagnostics if not item.rule))


def _print_json(diagnostics: Sequence[Diagnostic]) -> None:
    # The JSON goes to a program, so a person would not learn of a fault otherwise.
    _print_faults(diagnostics)
    print(json.dumps([_json_object(item) for item in diagnostics], indent=2))


def _json_object(item: Diagnostic) -> dict[str, object]:
    effect = item.rule and item.rule.effect
    fields: dict[str, object] = {
        "rule": item.rule and item.rule.id,
        "kind": item.rule and item.rule.kind,
        "severity": item.severity,
        "file": item.file,
        "line": item.line,
        "column": item.column,
        "message": item.message,
        "effect": effect,
    }
    # The hint of a breaking change is its effect, which is not given twice.
    if item.hint and item.hint != effect:
        fields["hint"] = item.hint
    return fields


def _print_annotations(diagnostics: Sequence[Diagnostic]) -> None:
    print("".join(f"{_annotation(item)}\n" for item in diagnostics), end="")


def _annotation(item: Diagnostic) -> str:
    """One workflow command. All of the user's text is inside it, and so starts none."""
    properties: dict[str, object] = {}
    # A file of an old revision is not in the workspace, and cannot be annotated.
    if os.path.isfile(item.file):
        properties = {"file": _workspace_path(item.file)}
        properties |= {"line": item.line, "col": item.column}
    properties["title"] = f"fbsgen ({item.rule.id})" if item.rule else "fbsgen"
    listed = ",".join(
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
        if value
    )
    # A job's log shows only the message, so that has the place too.
    lines = [item.headline, *([f"hint: {printable(item.hint)}"] if item.hint else [])]
    message = "\n".join(lines).translate(_MESSAGE_ESCAPES)
    return f"::{item.severity} {listed}::{message}"


def _workspace_path(file: str) -> str:
    """GitHub counts a path from the workspace, whichever folder the step runs in."""
    workspace = os.environ.get("GITHUB_WORKSPACE")
    if not workspace:
        return Path(file).as_posix()
    path, top = Path(file).resolve(), Path(workspace).resolve()
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()


_PRINTERS: dict[str, Callable[[Sequence[Diagnostic]], None]] = {
    "text": _print_text,
    "json": _print_json,
    "github": _print_annotations,
}
