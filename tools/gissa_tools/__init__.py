"""The command line, and all that joins the judge, the problems and the solutions."""
