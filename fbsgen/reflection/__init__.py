"""The format of a binary schema. `make generate` writes `reflection.py`."""
