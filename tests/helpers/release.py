"""The first release, taken from git's history."""

import functools
import io
import subprocess
import sys
import tarfile

from helpers.tools import REPOSITORY, check, need_program, unavailable

FIRST_RELEASE = "cb74622"


@functools.cache
def _archive():
    command = [need_program("git"), "archive", FIRST_RELEASE, "fbsgen", "templates"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=False)
    if done.returncode:
        unavailable(f"needs a clone whose history holds {FIRST_RELEASE}")
    return done.stdout


def first_release(folder):
    """Exports the release into a folder, and returns a function that runs it."""
    with tarfile.open(fileobj=io.BytesIO(_archive())) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            # Installed, the templates are inside the package.
            path = folder / "fbsgen" / member.name.removeprefix("fbsgen/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(archive.extractfile(member).read())

    def run(*arguments):
        """Paths must be absolute. In its own folder, it hides the installed fbsgen."""
        return check(sys.executable, "-m", "fbsgen", *arguments, cwd=folder)

    return run
