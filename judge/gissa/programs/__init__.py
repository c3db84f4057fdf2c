"""Running programs on a package: languages, runtimes, the sandbox, scheduling and verdicts."""
