"""One module a command, each exposing `command`. `gissa_tools.cli` imports only the one that runs."""
