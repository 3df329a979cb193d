"""The cache of `fbsgen generate`, which lets a run cost only what has changed.

It keeps the results of three steps, each with all that the step was given:

- a whole target's modules, with every question that was asked about files;
- a file's IR, with all that it looked up in other files;
- one module's text, under its `Recipe`.

`generator.py` has the first and the last, and `compiling.py` the second. Faults are
never kept, and the output folder is always compared for real.

Each step has one way to learn of anything else, and the cache watches that way. A target
reads files only through its provider (`recording.py`). A file learns of other files only
through the `Scope` (`watching.py`). A module's views get only the `Recipe`, all of whose
fields make its key. So if a view needs a new fact, add a field to `Surroundings`; the
cache then needs no change.
"""
