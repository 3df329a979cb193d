"""JSON in the dialect of flatc."""
