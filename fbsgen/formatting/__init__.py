"""The formatter. It changes only the white space of one file.

`words` pairs each token with the comments before it, `layout` decides what goes between
the tokens, `lines` fits the comments in, `text` lines them up, and `formatter` checks
the result.
"""

from fbsgen.formatting.formatter import format_file, format_schema

__all__ = ["format_file", "format_schema"]
