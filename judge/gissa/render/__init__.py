"""Shows the views of a report, without knowing which kind of problem they came from.

`terminal` makes text. `page` makes HTML, with the help of `tables`, `charts` and the templates. `terminal`
imports none of the others, so a command that only prints does not wait for Jinja or numpy to load.
"""
