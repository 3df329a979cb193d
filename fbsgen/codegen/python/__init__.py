"""From the IR to the text of a Python package. Internal; touches no output file."""
