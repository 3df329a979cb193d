"""The templates of `fbsgen generate`."""
