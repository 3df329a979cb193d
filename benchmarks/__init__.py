"""fbsgen against flatc and protobuf. `make bench` runs this package."""
