"""The type of the argument of `views(report)` in a package's report.py.

Packages that `gissa new problem` has written import it from here, so this name is a part of their format.
"""

from gissa.kattis.judgement import Judgement

Report = Judgement
