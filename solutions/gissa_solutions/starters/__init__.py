"""The scripts that `gissa starter` hands to a contestant. They need only Python 3.8 and numpy."""
