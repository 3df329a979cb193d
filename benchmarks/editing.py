"""How long the language server takes from an edit to its diagnostics.

The messages are real ones, and are parsed and written as in the server. Only the pipe
is left out, so that the processor's time can be measured.
"""

import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.contenders import CORPUS, PYTHON, Workshop
from benchmarks.startup import TFLITE, generate_cold
from benchmarks.timing import Cost, Job, Trial, time_ratio, trial

# Each edit adds a table. The second is half typed, so the server also searches the
# project for a file that supplies the unknown type.
_EDITS = {
    "an edit": "table Added {{ field_{}: int; }}",
    "an edit with a fault": "table Added {{ field_{}: Tenso; }}",
}


def costs(workshop: Workshop, rounds: int) -> Iterator[Cost]:
    if not CORPUS.exists():
        return
    cold = partial(generate_cold, workshop.folder, TFLITE)
    for name, edit in _EDITS.items():
        alone, among = (_editing(workshop.folder, count, edit) for count in (1, 60))
        yield f"TFLite: {name} / generate", {PYTHON: time_ratio(alone, cold, rounds)}
        yield f"TFLite: {name} among 60 files / alone", {
            PYTHON: time_ratio(among, alone, rounds)
        }


def trials(workshop: Workshop) -> Iterator[Trial]:
    for name, edit in _EDITS.items() if CORPUS.exists() else ():
        yield trial(f"TFLite: {name}", {PYTHON: _editing(workshop.folder, 60, edit)})


def _project(folder: Path, count: int) -> Path:
    """Write copies of TFLite's schema, each in its own namespace. Return the first."""
    root = folder / f"editing{count}"
    (root / "schemas").mkdir(parents=True, exist_ok=True)
    config = '[tool.fbsgen]\nschemas = ["schemas"]\noutput = "generated"\n'
    (root / "pyproject.toml").write_text(config)
    for n in range(count):
        text = TFLITE.read_text().replace("namespace tflite", f"namespace part{n}")
        (root / "schemas" / f"part{n}.fbs").write_text(text)
    return root / "schemas" / "part0.fbs"


def _editing(folder: Path, count: int, edit: str) -> Job:
    """A job that sends one more edit of an open schema, and makes its diagnostics."""
    # pygls takes long to import, and the other workloads do not need it.
    from lsprotocol import converters, types

    from fbsgen.lsp.session import Session

    path, session = _project(folder, count), Session()
    uri, text, versions = path.as_uri(), path.read_text(), itertools.count(1)
    converter, root = converters.get_converter(), path.parents[1].as_uri()
    session.initialize(
        types.InitializeParams(types.ClientCapabilities(), root_uri=root)
    )
    item = types.TextDocumentItem(uri, "fbs", 0, text)
    session.did_open(types.DidOpenTextDocumentParams(item))

    def job() -> list[str]:
        version = next(versions)
        change = {
            "textDocument": {"uri": uri, "version": version},
            "contentChanges": [{"text": text + edit.format(version)}],
        }
        received = json.loads(json.dumps(change))
        session.did_change(
            converter.structure(received, types.DidChangeTextDocumentParams)
        )
        return [json.dumps(converter.unstructure(p)) for p in session.publish_next()]

    return job
