"""The commands that serve every problem. `gissa_tools.cli` imports only the one that runs."""
