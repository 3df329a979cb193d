"""A second backend, with the layout and names of `flatc --python`. Internal."""
