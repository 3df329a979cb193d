"""The scene, written and read in each peer's own way."""
