"""flatc's flags: those that we honour, those with no effect, and those refused."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from fbsgen._version import __version__
from fbsgen.frontend.paths import absolute

FLATC_VERSION = "25.12.19"
# argparse drops `--`, so this takes its place among the paths. No file has this name.
BUFFERS_FOLLOW = "\0"

# Each is the spellings, the name in the options, and the help.
_SWITCHES = (
    ("-p --python", "python", "write Python for the schemas"),
    ("-b --binary", "binary", "write a buffer for each data file"),
    ("-t --json", "json", "write JSON for each data file"),
    ("--schema", "schema", "with -b: write a .bfbs for each schema"),
    ("--jsonschema", "jsonschema", "write a JSON Schema for each schema"),
    ("-M", "make_rules", "print Make rules, and write nothing"),
    ("--file-names-only", "names_only", "print the outputs' names, and write nothing"),
    ("--gen-object-api", "object_api", "add plain objects"),
    ("--gen-onefile", "onefile", "write one module per schema file"),
    ("--gen-all", "gen_all", "also write the types of included files"),
    ("--ts-flat-files --ts-entry-points", "gen_all", SUPPRESS),
    ("--no-includes", "no_includes", "the modules may be joined into one file"),
    ("--no-union-value-namespacing", "short_members", "a.B in a union is B, not a_B"),
    ("--gen-compare", "compare", "give plain objects equality"),
    ("--python-typing", "typing", "add .pyi stubs"),
    ("--python-decode-obj-api-strings", "decode_strings", "unpack strings as str"),
    ("--python-no-type-prefix-suffix", "no_type_prefix", "AddHp, not MonsterAddHp"),
    ("--grpc", "grpc", "add gRPC stubs and servicers"),
    ("--strict-json", "strict_json", "keys in quotes, and no trailing commas"),
    ("--defaults-json", "defaults_json", "also print scalars left to their defaults"),
    ("--natural-utf8", "natural_utf8", "leave text outside ASCII unescaped"),
    ("--allow-non-utf8", "allow_non_utf8", "accept strings in any encoding"),
    ("--unknown-json", "unknown_json", "leave out fields that the schema lacks"),
    ("--force-defaults", "force_defaults", "store given scalars even at the default"),
    ("--raw-binary", "raw_binary", "accept any file identifier"),
    ("--size-prefixed", "size_prefixed", "buffers start with their size"),
    ("--flexbuffers", "flexbuffers", "convert flexbuffers, with no schema"),
    ("--bfbs-comments", "bfbs_comments", "keep doc comments in a .bfbs"),
    ("--bfbs-builtins", "bfbs_builtins", "keep built-in attributes in a .bfbs"),
    ("--bfbs-absolute-paths", "bfbs_absolute", "give absolute paths in a .bfbs"),
    ("--require-explicit-ids", "explicit_ids", "refuse a table's field with no id"),
    ("--no-leak-private-annotation", "no_leaks", "refuse public uses of private types"),
    ("--warnings-as-errors", "warnings_as_errors", "refuse what flatc warns of"),
    ("--no-warnings", "no_warnings", "cancel --warnings-as-errors"),
)
# These also come as `--no-FLAG`, `--FLAG=true` and `--FLAG=false`.
_TOGGLES = (
    ("python-gen-numpy", "numpy", True, "use NumPy where it is installed (default)"),
    ("grpc-python-typed-handlers", "typed_handlers", False, "pass readers, not bytes"),
)
# Each is the flag, what it takes, its default, and the help.
_SETTINGS = (
    ("--root-type", "TABLE", None, "the root table (default: root_type)"),
    ("--conform", "FILE", None, "refuse schemas that are no evolution of this one"),
    ("--bfbs-filenames", "DIR", None, "what the paths in a .bfbs are relative to"),
    ("--python-version", "N", "3", "no effect"),
    ("--object-prefix", "TEXT", "", "before the names of plain objects"),
    ("--object-suffix", "TEXT", "T", "after the names of plain objects"),
    ("--filename-suffix", "TEXT", "_generated", "ends the name, with --gen-onefile"),
    ("--include-prefix", "DIR", "", "with --gen-onefile: the includes' package"),
    ("--grpc-filename-suffix", "TEXT", ".fb", "ends the name of a gRPC module"),
)
# These are accepted and ignored. A test checks that they change none of the outputs
# that flatc has in common with us.
IDLE_TOGGLES = ("grpc-use-system-headers", "grpc-callback-api")
IDLE_SWITCHES = """
    --annotate-sparse-vectors --bfbs-gen-embed --cpp-minify-enums
    --cpp-static-reflection --cpp-str-flex-ctor --cs-gen-json-serializer
    --cs-global-alias --force-empty --force-empty-vectors --gen-absl-hash
    --gen-generated --gen-includes --gen-json-emit --gen-jvmstatic --gen-mutable
    --gen-name-strings --gen-nullable --java-checkerframework
    --java-primitive-has-method --json-nested-bytes --keep-prefix --keep-proto-id
    --no-cpp-direct-copy --no-emit-min-max-enum-values --no-prefix
    --oneof-union --reflect-names --reflect-types
    --rust-module-root-file --rust-serialize --scoped-enums
    --swift-implementation-only --ts-no-import-ext --ts-omit-entrypoint
"""
IDLE_SETTINGS = """
    --cpp-field-case-style --cpp-include --cpp-ptr-type --cpp-std --cpp-str-type
    --filename-ext --go-import --go-module-name --go-namespace
    --grpc-additional-header --grpc-search-path
    --java-package-prefix --proto-id-gap --proto-namespace-suffix
"""
_OTHER_LANGUAGES = """
    -c --cpp -n --csharp -d --dart -g --go -j --java --kotlin --kotlin-kmp --lobster
    -l --lua --nim --php -r --rust --swift -T --ts
"""
_REFUSALS = {
    **dict.fromkeys(
        _OTHER_LANGUAGES.split(),
        "Python is the only language here; split the command, and give that part"
        " to flatc",
    ),
    "--proto": ".proto files are not read; split the command, and give them to flatc",
    "--annotate": "`fbsgen inspect SCHEMA BUFFER` lists a buffer's bytes",
}
_TAKE_A_VALUE = {
    "-o",
    "-I",
    "--conform-includes",
    *(flag for flag, *_ in _SETTINGS),
    *IDLE_SETTINGS.split(),
}


class _Refuse(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        flag = self.option_strings[0]
        parser.error(f"{flag} is not supported: {_REFUSALS[flag]}")


class _Version(Action):
    """argparse's own version action would join the two lines into one."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print(f"flatc version {FLATC_VERSION}\nfbsgen {__version__}")
        parser.exit()


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION]... FILE... [-- BUFFER...]"
    parser.epilog = "flatc's flags that have no effect on Python are accepted too."
    add = parser.add_argument
    add("paths", nargs="*", metavar="FILE", help="a schema, or JSON for the one before")
    add("--version", action=_Version, nargs=0, help="print flatc's version, then ours")
    add("-o", dest="output", default=".", metavar="DIR", help="where to write")
    for flags, name, effect in _SWITCHES:
        add(*flags.split(), dest=name, action="store_true", help=effect)
    idle_toggles = ((flag, "unused", False, SUPPRESS) for flag in IDLE_TOGGLES)
    for flag, name, is_on, effect in (*_TOGGLES, *idle_toggles):
        add(f"--{flag}", dest=name, action="store_true", default=is_on, help=effect)
        add(f"--{flag}=true", dest=name, action="store_true", help=SUPPRESS)
        negations = f"--no-{flag}", f"--{flag}=false"
        opposite = effect if effect == SUPPRESS else "the opposite"
        add(*negations, dest=name, action="store_false", help=opposite)
    for flag, metavar, default, effect in _SETTINGS:
        add(flag, default=default, metavar=metavar, help=effect)
    add(
        "--conform-includes",
        action="append",
        default=[],
        type=absolute,
        metavar="DIR",
        help="as -I, for the schema of --conform",
    )
    add(*IDLE_SWITCHES.split(), dest="unused", action="store_true", help=SUPPRESS)
    # These are added one by one, so that an error names only the flag at fault.
    for flag in IDLE_SETTINGS.split():
        add(flag, dest="unused", help=SUPPRESS)
    for flag in _REFUSALS:
        add(flag, dest="unused", action=_Refuse, nargs=0, help=SUPPRESS)


def plain_words(words: Sequence[str]) -> Iterator[str]:
    """Yield the command line, spelt so that argparse reads it as flatc does.

    For flatc, flags may follow `--`, and a flag's value may start with a dash.
    """
    rest, is_past_separator = iter(words), False
    for word in rest:
        if word == "--":
            is_past_separator = True
            yield BUFFERS_FOLLOW
        elif word in _TAKE_A_VALUE and (value := next(rest, None)) is not None:
            yield from [f"{word}={value}"] if value.startswith("-") else [word, value]
        elif is_past_separator and word.startswith("-") and word.endswith(".fbs"):
            yield f"./{word}"
        else:
            yield word


def check_usage(options: Namespace) -> None:
    refuse = options.usage_error
    on_schemas = options.python or options.jsonschema or options.conform
    if not (on_schemas or options.binary or options.json):
        refuse("say what to do: --python, -b, --json, --jsonschema or --conform")
    if not set(options.paths) - {BUFFERS_FOLLOW}:
        refuse("name at least one schema file")
    if options.schema and options.json:
        refuse("--schema does not go with --json: split the command")
    if options.flexbuffers and (on_schemas or options.schema):
        refuse("--flexbuffers takes no schema, and goes only with -b or --json")
    if options.python:
        _check_python_usage(options)


def _check_python_usage(options: Namespace) -> None:
    refuse = options.usage_error
    if options.python_version.partition(".")[0] == "2":
        refuse("--python-version 2 is not supported: the output needs Python 3.10")
    affixes = options.object_prefix, options.object_suffix
    if not any(affixes) or not "X".join(affixes).isidentifier():
        refuse("--object-prefix and --object-suffix must make a new Python name")
    for flag, suffix in (
        ("--filename-suffix", options.filename_suffix),
        ("--grpc-filename-suffix", options.grpc_filename_suffix),
    ):
        if not re.fullmatch(r"[\w.-]*", suffix):
            refuse(f"{flag} must be part of a file's name")
