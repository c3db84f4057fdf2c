"""Our solutions. Never imports a problem, so never sees an answer."""
