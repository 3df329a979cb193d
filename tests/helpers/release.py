"""The released versions of fbsgen, taken from git's history."""

import functools
import io
import os
import subprocess
import sys
import tarfile

from helpers.tools import REPOSITORY, check, need_program, unavailable

FIRST_RELEASE = "cb74622"
SECOND_RELEASE = "d64e014"
RELEASES = (FIRST_RELEASE, SECOND_RELEASE)


@functools.cache
def _archive(commit):
    command = [need_program("git"), "archive", commit, "fbsgen", "templates"]
    done = subprocess.run(command, cwd=REPOSITORY, capture_output=True, check=False)
    if done.returncode:
        unavailable(f"needs a clone whose history holds {commit}")
    return done.stdout


class Release:
    """A release, exported into a folder. Calling it runs its command line."""

    def __init__(self, commit, folder):
        self.commit = commit
        self.folder = folder
        with tarfile.open(fileobj=io.BytesIO(_archive(commit))) as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                # Installed, the templates are inside the package.
                path = folder / "fbsgen" / member.name.removeprefix("fbsgen/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(archive.extractfile(member).read())

    def __call__(self, *arguments):
        """Paths must be absolute, as the command runs in the release's folder."""
        return self.python("-m", "fbsgen", *arguments, cwd=self.folder)

    def python(self, *arguments, cwd):
        """Runs a Python in which `import fbsgen` finds this release."""
        # Today's native engine does not know a release's descriptors.
        variables = {"PYTHONPATH": str(self.folder), "FBSGEN_ENGINE": "python"}
        return check(sys.executable, *arguments, cwd=cwd, env=os.environ | variables)


def first_release(folder):
    return Release(FIRST_RELEASE, folder)
