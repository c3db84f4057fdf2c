"""`python -m gissa_tools` is the `gissa` command."""

from gissa_tools.cli import main

if __name__ == "__main__":
    main()
