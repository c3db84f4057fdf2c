"""The benchmarks, one module each, each exposing `command`."""
