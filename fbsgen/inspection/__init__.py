"""Looks inside buffers, for the commands `inspect` and `diff`."""
