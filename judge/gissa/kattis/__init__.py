"""A Kattis package as a task: its result, its check before an upload, and two programs side by side."""
