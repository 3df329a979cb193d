"""Both engines against their peers. `make bench` runs this package."""
