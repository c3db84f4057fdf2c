import importlib.util
import os
import shutil
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import settings

from gissa.sandbox.system import kernel_support

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@cache
def is_available(requirement):
    """A requirement is a feature of the kernel, a program on the PATH, or a Python library."""
    if requirement == "sandbox":
        return kernel_support().is_complete
    if requirement == "mount namespaces":
        command = ["unshare", "--map-root-user", "--mount", "true"]
        return shutil.which("unshare") and subprocess.run(command, capture_output=True).returncode == 0
    return shutil.which(requirement) or importlib.util.find_spec(requirement)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        for requirement in mark.args:
            if not is_available(requirement):
                pytest.skip(f"this machine lacks {requirement}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skipped test fails, so that a missing sandbox or compiler cannot leave the run green.

    Kotlin is the one exception, because Debian has no recent compiler for it.
    """
    report = yield
    if report.skipped and os.environ.get("GISSA_CI"):
        _file, _line, reason = report.longrepr
        if "kotlinc" not in reason:
            report.outcome, report.longrepr = "failed", f"No test may be skipped in CI. {reason}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's cache or data folder: GISSA_CACHE stands for both."""
    os.environ["GISSA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder of the test's own, with the cache and the data folder in their usual places."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("GISSA_CACHE", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "home"


@pytest.fixture(scope="session")
def gissa():
    """Run the command line as a real process. A traceback fails any test."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "gissa_tools", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=240, **options)
        assert 'gissa_tools/cli.py", line' not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture(scope="module")
def chromium():
    """A browser that can reach only loopback."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[only_loopback, "--disable-gpu"]
        )
        yield browser
        browser.close()
