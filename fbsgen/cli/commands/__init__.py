"""One module for each command, with its flags. `main.py` lists them."""
