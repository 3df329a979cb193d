"""The only code that touches an output folder. Internal.

`package.py` makes a `Plan` for a generated package, and `apply.py` carries it out.
Several runs may share a folder, so each leaves a manifest of its files there
(`manifest.py`), and `ownership.py` works out from those which files are whose.
A file that a person changed is copied before it is replaced (`backups.py`).
Runs take turns (`locking.py`), and clean up when they are ended (`termination.py`).
"""
