"""The commands. Each takes the parsed options and returns the exit status."""
