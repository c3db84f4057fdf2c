"""Setting programs side by side: two on the same games, or several against several friends."""
