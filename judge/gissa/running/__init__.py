"""The public name that a package's report.py imports. The code that runs programs is `gissa.programs`."""
