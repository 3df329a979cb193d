"""Primitives that read and write the wire format."""
