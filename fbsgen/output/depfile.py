"""What the generated modules depend on, in the syntax that Make and Ninja share."""

import re
from collections.abc import Iterable
from pathlib import Path

from fbsgen.frontend.paths import display_name


def depfile_text(outputs: Iterable[Path], inputs: Iterable[Path]) -> str:
    targets = " ".join(map(_escaped, outputs))
    names = dict.fromkeys(map(_escaped, inputs))
    rule = " \\\n  ".join([f"{targets}:", *names])
    # An empty rule for each input lets Make carry on when one has been deleted.
    return f"{rule}\n\n" + "".join(f"{name}:\n" for name in names)


def _escaped(path: Path) -> str:
    name = Path(display_name(path)).as_posix().replace("$", "$$")
    return re.sub(r"[ #]|:(?!/)", r"\\\g<0>", name)
