"""Makes the runs into one folder take turns, so that each sees the others' manifests."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fbsgen.output.termination import unwinding_on_termination


@contextmanager
def locked(folders: Iterable[Path]) -> Iterator[None]:
    """Wait until no other run holds any of the folders, and hold them for the block."""
    with unwinding_on_termination(), ExitStack() as stack:
        # All runs lock in the same order, so no two can wait for each other.
        for folder in sorted({Path(os.path.realpath(folder)) for folder in folders}):
            # If the folder cannot be made, writing to it fails with a better message.
            # A file system that has no locks must still take the output.
            with suppress(OSError):
                _lock(folder, stack)
        yield


if sys.platform == "win32":

    def _lock(folder: Path, stack: ExitStack) -> None:
        """Windows cannot lock a folder, so a temporary file stands for it."""
        import hashlib
        import tempfile

        from filelock import FileLock

        name = hashlib.sha256(os.fsencode(os.path.normcase(folder))).hexdigest()
        stack.enter_context(FileLock(Path(tempfile.gettempdir(), f"fbsgen-{name}")))

else:
    import fcntl

    def _lock(folder: Path, stack: ExitStack) -> None:
        """Lock the folder itself, which leaves no file behind, even after a kill."""
        while True:
            missing = [p for p in (folder, *folder.parents) if not os.path.lexists(p)]
            folder.mkdir(parents=True, exist_ok=True)
            # A run that made the folder and then failed removes it again, perhaps
            # while we wait for it. Then we start over.
            with suppress(FileNotFoundError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(descriptor), folder.stat()):
                    stack.callback(_remove_if_empty, missing)
                    return

    def _remove_if_empty(folders: Iterable[Path]) -> None:
        with suppress(OSError):
            for folder in folders:
                folder.rmdir()
