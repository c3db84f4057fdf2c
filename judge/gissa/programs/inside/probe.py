"""Describes this interpreter as JSON, and links some libraries, with all that they need, into a folder.

The arguments are the folder, and then each library's distribution name or import name. A name that ends in
a question mark is of a library that need not be installed.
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

_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(?:\[([^\]]*)\])?")
_EXTRA = re.compile(r"""extra\s*==\s*["']([^"']+)""")
_TESTS = re.compile(r"/tests/")


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()


def _find_distribution(name: str) -> metadata.Distribution | None:
    for spelling in (name, _normalised(name).replace("-", "_")):  # Python 3.8 does not normalise names.
        try:
            return metadata.distribution(spelling)
        except (metadata.PackageNotFoundError, ValueError):
            continue
    return None


def _top_level_names(distribution: metadata.Distribution) -> set[str]:
    """Return the names that a distribution installed directly in site-packages."""
    installed = {
        row.split(",")[0].split("/")[0] for row in (distribution.read_text("RECORD") or "").splitlines()
    }
    return installed - {"", "..", "__pycache__"}


def _declared_imports(distribution: metadata.Distribution) -> list[str]:
    return (distribution.read_text("top_level.txt") or "").split()


def _providers(name: str) -> list[metadata.Distribution]:
    """Return the distribution of that name, or else those that provide a module of that name."""
    named = _find_distribution(name)
    if named:
        return [named]
    module = name.partition(".")[0].lower()
    return [
        distribution
        for distribution in metadata.distributions()
        if module in {entry.partition(".")[0].lower() for entry in _top_level_names(distribution)}
        or module in _declared_imports(distribution)
    ]


def _with_dependencies(roots: list[metadata.Distribution]) -> list[metadata.Distribution]:
    """Return these distributions and all that they need.

    We ignore a requirement's conditions on platform and version, because a library that does not apply here
    is seldom installed. We do follow its "extras", the optional parts in `library[extra]`.
    """
    queue = [(distribution, "") for distribution in roots]
    seen = set()
    for distribution, extra in queue:
        for requirement in distribution.requires or ():
            match = _REQUIREMENT.match(requirement)
            only_for_extras = [_normalised(name) for name in _EXTRA.findall(requirement)]
            if not match or (only_for_extras and extra not in only_for_extras):
                continue
            name, extras = match.groups(default="")
            for wanted_extra in map(_normalised, extras.split(",")):
                if (_normalised(name), wanted_extra) in seen:
                    continue
                seen.add((_normalised(name), wanted_extra))
                dependency = _find_distribution(name)
                if dependency:
                    queue.append((dependency, wanted_extra))
    return [distribution for distribution, _ in queue]


def _module_paths(name: str) -> list[str] | None:
    """Locate a module as an import would. No RECORD file lists editable installs or Debian's packages."""
    try:
        spec = find_spec(name.partition(".")[0])
    except (ImportError, ValueError):
        return None
    return list(spec.submodule_search_locations or [spec.origin or ""]) if spec else None


def _installed_paths(distribution: metadata.Distribution) -> list[str]:
    installed = [str(distribution.locate_file(entry)) for entry in sorted(_top_level_names(distribution))]
    return installed + [
        path for name in _declared_imports(distribution) for path in _module_paths(name) or ()
    ]


def _link_and_compile(paths: list[str], folder: str) -> list[str]:
    """Link the paths into `folder`, and return those that were linked.

    We also compile them to bytecode, or every run would be charged for doing that.
    """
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
    versions = {}
    missing = []
    for name in dict.fromkeys(name.rstrip("?") for name in names):
        providers = _providers(name)
        module_paths = _module_paths(name)
        if providers or module_paths:
            versions[name] = providers[0].version if providers else ""
            paths += module_paths or ()
            for distribution in _with_dependencies(providers):
                paths += _installed_paths(distribution)
        elif name in names:
            missing.append(name)
    prefix = sys.base_prefix
    folders = [os.path.join(prefix, name) for name in ("lib", "lib64", "lib_pypy", "lib-python")]
    description = {
        "description": f"{platform.python_implementation()} {platform.python_version()}",
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "versions": versions,
        "missing": missing,
        "libraries": [] if missing else _link_and_compile(paths, folder),
        "standard": [sysconfig.get_path("stdlib"), *folders],
        "site": site.getsitepackages() + site.getsitepackages([prefix]),
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
