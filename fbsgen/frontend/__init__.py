"""From schema files to the IR. Internal; knows nothing of Python."""
