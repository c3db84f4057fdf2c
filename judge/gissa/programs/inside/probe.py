"""Describes this interpreter as JSON, and links some libraries, with all that they need, into a folder.

The arguments are the folder, and then each library's distribution name or import name.
"""

from __future__ import annotations

import compileall
import json
import os
import platform
import re
import site
import sys
import sysconfig
from importlib import metadata
from importlib.util import find_spec

_OPTIONAL = "numpy"
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")
_EXTRA = re.compile(r"""extra\s*==\s*["']([^"']+)""")
_TESTS = re.compile(r"/tests/")


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()


def _distribution(name: str) -> metadata.Distribution | None:
    for spelling in (name, _normalised(name).replace("-", "_")):  # Python 3.8 compares them as they are
        try:
            return metadata.distribution(spelling)
        except (metadata.PackageNotFoundError, ValueError):
            continue
    return None


def _top_level(distribution: metadata.Distribution) -> set[str]:
    """What it put directly in site-packages."""
    installed = {
        row.split(",")[0].split("/")[0] for row in (distribution.read_text("RECORD") or "").splitlines()
    }
    return installed - {"", "..", "__pycache__"}


def _declared_imports(distribution: metadata.Distribution) -> list[str]:
    return (distribution.read_text("top_level.txt") or "").split()


def _providers(name: str) -> list[metadata.Distribution]:
    """The distribution of that name, or else those that provide such an import."""
    named = _distribution(name)
    if named:
        return [named]
    module = name.partition(".")[0].lower()
    return [
        distribution
        for distribution in metadata.distributions()
        if module in {entry.partition(".")[0].lower() for entry in _top_level(distribution)}
        or module in _declared_imports(distribution)
    ]


def _with_dependencies(roots: list[metadata.Distribution]) -> list[metadata.Distribution]:
    """Markers for platforms and versions need no reading: what does not apply here is seldom installed."""
    pending = [(distribution, "") for distribution in roots]
    seen = set()
    for distribution, extra in pending:
        for requirement in distribution.requires or ():
            parts, only_for = _REQUIREMENT.match(requirement), _EXTRA.findall(requirement)
            if not parts or (only_for and extra not in map(_normalised, only_for)):
                continue
            for wanted in map(_normalised, (parts[2] or "").split(",")):
                if (_normalised(parts[1]), wanted) not in seen:
                    seen.add((_normalised(parts[1]), wanted))
                    needed = _distribution(parts[1])
                    pending += [(needed, wanted)] if needed else []
    return [distribution for distribution, _ in pending]


def _module_paths(name: str) -> list[str] | None:
    """This finds what no RECORD lists: editable installs, Debian's packages, and loose modules."""
    try:
        spec = find_spec(name.partition(".")[0])
    except (ImportError, ValueError):
        return None
    return list(spec.submodule_search_locations or [spec.origin or ""]) if spec else None


def _paths(distribution: metadata.Distribution) -> list[str]:
    installed = [str(distribution.locate_file(entry)) for entry in sorted(_top_level(distribution))]
    return installed + [
        path for name in _declared_imports(distribution) for path in _module_paths(name) or ()
    ]


def _link(paths: list[str], folder: str) -> list[str]:
    """Compile them too, or every case would pay for that. Returns those that were linked."""
    linked = []
    for path in paths:
        link = os.path.join(folder, os.path.basename(path))
        if os.path.isabs(path) and os.path.exists(path) and not os.path.lexists(link):
            os.symlink(path, link)
            linked.append(path)
            if os.path.isdir(path) and os.access(path, os.W_OK):
                compileall.compile_dir(path, rx=_TESTS, quiet=2)
    compileall.compile_dir(folder, maxlevels=0, quiet=2)
    return linked


def main() -> None:
    folder, *names = sys.argv[1:]
    paths: list[str] = []
    versions, missing = {}, []
    for name in dict.fromkeys([_OPTIONAL, *names]):
        providers, own = _providers(name), _module_paths(name)
        if providers or own:
            versions[name] = providers[0].version if providers else ""
            paths += own or ()
            paths += (path for each in _with_dependencies(providers) for path in _paths(each))
        elif name in names:
            missing.append(name)
    prefix = sys.base_prefix
    folders = [os.path.join(prefix, name) for name in ("lib", "lib64", "lib_pypy", "lib-python")]
    description = {
        "description": f"{platform.python_implementation()} {platform.python_version()}",
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "versions": versions,
        "missing": missing,
        "libraries": [] if missing else _link(paths, folder),
        "standard": [sysconfig.get_path("stdlib"), *folders],
        "site": site.getsitepackages() + site.getsitepackages([prefix]),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
