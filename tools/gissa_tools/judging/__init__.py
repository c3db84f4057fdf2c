"""From command-line options to a judged run. Every command that judges a program goes through here."""
