import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache."""
    os.environ["GISSA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def gissa():
    """Run the command line as a real process. A traceback fails any test."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "gissa_tools", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240, **options)
        assert 'gissa_tools/cli.py", line' not in result.stderr, result.stderr
        return result

    return run
