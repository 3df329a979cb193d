"""Writes the IR back as the text of one schema."""
