"""The cache of `fbsgen generate`, which lets a run cost only what has changed.

It keeps the results of three steps, each with all that the step was given:

- a whole target's modules, with every question that was asked about files;
- a file's IR, with every name that it looked up in other files;
- one module's text, under its `Recipe`.

`generator.py` has the first and the last, and `compiling.py` the second. Faults are
never kept, and the output folder is always compared for real.
"""
