"""A user's project: its config and targets, git, and the ways to generate. Internal."""
