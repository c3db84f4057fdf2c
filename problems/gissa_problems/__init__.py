"""The bundled problems, with their secrets. They never import a solution."""
