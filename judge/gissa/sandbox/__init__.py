"""The small process that starts, confines, watches and reaps programs, one run at a time.

A child's peak memory starts at its parent's size, and forking is unsafe among threads, so the judge forks
nothing itself. This package therefore imports little, and nothing outside the standard library.
"""
