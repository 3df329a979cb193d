"""The only code that touches an output folder. Internal."""
