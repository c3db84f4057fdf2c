"""Our solutions. They never import a problem, so they cannot see its answers."""
