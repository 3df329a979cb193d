"""The Jinja templates. Each statement takes one line; long ones are broken later."""
