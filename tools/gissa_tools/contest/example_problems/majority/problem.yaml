problem_format_version: 2025-09
name: The simplest classifier
limits:
  time_limit: 2
