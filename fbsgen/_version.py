"""The one source of the version. pyproject.toml reads it."""

__version__ = "0.3.0"
