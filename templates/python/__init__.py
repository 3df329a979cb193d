"""The templates of `fbsgen flatc`."""
