"""The source of the code that the modules of `fbsgen flatc` share.

`bundle` joins these files into one, so their top-level names are unique across them.
Each helper gives what the runtime's own calls would, in fewer steps, and hands
anything unusual to the runtime. A subclass of `Builder` counts as unusual: it gets the
very calls that flatc's code makes, since it may override any of them.
"""
