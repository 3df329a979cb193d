"""A project of 60 schema files and 3,600 tables, with names as long as real ones."""

import random
from pathlib import Path

# Every other file includes the first of these, and none includes the second.
COMMON = Path("common.fbs")
LEAF = Path("warehouse", "settlement.fbs")

_DOMAINS = ["accounts", "billing", "catalogue", "logistics", "marketing", "warehouse"]
_TOPICS = [
    "address",
    "profile",
    "contract",
    "schedule",
    "inventory",
    "shipment",
    "invoice",
    "forecast",
    "audit",
    "settlement",
]
_NOUNS = ["Request", "Response", "Summary", "Snapshot", "Revision", "Approval"]
_TABLES_PER_FILE = 60


def write_project(folder: Path) -> list[Path]:
    """Write the files, and return them.

    Each includes the common file, the one before it in its domain, and up to two of
    earlier domains. Its tables use the types of all those.
    """
    chance = random.Random(0)
    paths = [Path(domain, f"{t}.fbs") for domain in _DOMAINS for t in _TOPICS]
    paths[0] = COMMON
    for index, path in enumerate(paths):
        earlier = paths[: index - index % len(_TOPICS)]
        others = chance.sample(earlier, min(2, len(earlier)))
        before = [paths[index - 1]] if index % len(_TOPICS) else []
        includes = [*dict.fromkeys([COMMON, *before, *others])] if index else []
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(_schema(path, includes, chance))
    return [folder / path for path in paths]


def _schema(path: Path, includes: list[Path], chance: random.Random) -> str:
    prefix = _prefix(path)
    lines = [f'include "{include.as_posix()}";' for include in includes]
    lines += [
        f"namespace {_namespace(path)};",
        f"enum {prefix}ProcessingState: ubyte {{ Pending, Accepted, Rejected }}",
        f"struct {prefix}MonetaryAmount {{ whole_units: long; nano_units: int; }}",
    ]
    for number in range(_TABLES_PER_FILE):
        other = chance.choice(includes or [path])
        related = _table(other, chance.randrange(_TABLES_PER_FILE))
        fields = [
            "unique_record_identifier: ulong",
            "human_readable_description: string",
            f"current_processing_state: {prefix}ProcessingState = Accepted",
            f"related_upstream_entries: [{_namespace(other)}.{related}]",
            f"outstanding_balance: {_namespace(COMMON)}.{_prefix(COMMON)}MonetaryAmount",
            "historical_measurement_values: [float]",
        ][: 5 + number % 2]
        lines += [f"table {_table(path, number)} {{", *(f"  {f};" for f in fields), "}"]
    first, second = _table(path, 0), _table(path, 1)
    lines += [
        f"union {prefix}Payload {{ {first}, {second} }}",
        f"table {prefix}Envelope {{ payload: {prefix}Payload; }}",
        f"root_type {prefix}Envelope;",
    ]
    return "\n".join(lines) + "\n"


def _namespace(path: Path) -> str:
    return ".".join(("enterprise", *path.with_suffix("").parts))


def _prefix(path: Path) -> str:
    return "".join(part.title() for part in path.with_suffix("").parts)


def _table(path: Path, number: int) -> str:
    return f"{_prefix(path)}{_NOUNS[number % len(_NOUNS)]}Version{number}"
