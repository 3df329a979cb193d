"""From the IR to the text of modules. Internal."""
