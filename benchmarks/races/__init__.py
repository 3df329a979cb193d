"""The workloads, one module each. Its `races` sets up only what they need."""
