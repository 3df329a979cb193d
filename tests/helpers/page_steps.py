"""What a reader of the docs does by hand. Imported by the script of each page."""

import subprocess
from pathlib import Path

REFUSED = ' || echo "refused"'


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def edit(diff):
    lines = diff.splitlines(keepends=True)
    old = "".join(line[1:] for line in lines if line[0] != "+")
    new = "".join(line[1:] for line in lines if line[0] != "-")
    (schema,) = (path for path in Path().rglob("*.fbs") if old in path.read_text())
    schema.write_text(schema.read_text().replace(old, new))


def shell(script):
    """Run a block, in which a command that is shown as refused must exit with 1."""
    script = script.replace(REFUSED, " && exit 1 || test $? = 1")
    subprocess.run(["bash", "-ec", script], check=True)
