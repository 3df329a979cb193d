"""The template of the reference page."""
