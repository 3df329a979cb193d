"""A project: its config and targets, git, and the pipeline that runs them. Internal."""
