"""The bundled problems, with their secrets. Never imports a solution."""
