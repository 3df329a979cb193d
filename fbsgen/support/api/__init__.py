"""What users touch: readers, objects, vectors, enums and gRPC."""
