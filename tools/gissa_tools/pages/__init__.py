"""Reports as self-contained HTML pages: no script, and nothing to fetch."""
