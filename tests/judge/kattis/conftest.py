import pytest

from gissa.kattis.format import load_package
from gissa.kattis.judge import Judge
from gissa.kattis.verify import verify
from gissa.options import PackageOptions
from gissa.render.terminal import ignore_progress


@pytest.fixture
def modern(batch):
    """A 2025-09 package. A keyword is a folder of cases, a letter each: an echo passes `y` and fails `n`."""

    def make(problem="", files=None, **folders):
        cases = {
            f"data/{name.replace('_', '/')}/{number}.{ending}": text
            for name, letters in folders.items()
            for number, letter in enumerate(letters)
            for ending, text in (("in", "y\n"), ("ans", f"{letter}\n"))
        }
        return batch(
            {"problem.yaml": f"problem_format_version: 2025-09\n{problem}", **cases, **(files or {})}
        )

    return make


@pytest.fixture
def checks():
    """Verify a package, and return the checks by name."""

    def verified(package, **options):
        with Judge(load_package(package), PackageOptions(**options)) as judge:
            return {check.name: check for check in verify(judge, ignore_progress)}

    return verified
