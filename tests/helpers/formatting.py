"""Black skips generated files, which say `# fmt: off`, so it is shown them without."""

import sys
import tempfile
from pathlib import Path

from helpers.tools import check


def unprotected(text):
    return text.replace("\n# fmt: off\n", "\n", 1)


def assert_black_layout(files, line_length=88):
    files = list(files)
    assert files
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            text = unprotected(file.read_text(encoding="utf-8"))
            Path(folder, f"{number}_{file.name}").write_text(text, encoding="utf-8")
        flags = "--check", "--diff", "--fast", f"--line-length={line_length}"
        check(sys.executable, "-m", "black", *flags, folder)
