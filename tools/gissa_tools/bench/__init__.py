"""The benchmarks that belong to no one problem. Each is a module with a `command`, built on `harness`."""
