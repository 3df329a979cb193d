"""Writes the IR as a reference page in Markdown."""
