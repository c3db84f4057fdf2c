"""Where a program of several files starts."""

import re
import zipfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path, PurePath

from gissa.programs.compiling import CompileError
from gissa.programs.languages import Language
from gissa.programs.notebooks import is_notebook

_MAIN_METHOD = b"\x01\x00\x04main"  # the name, as an entry of a class file's constant pool


def _named_main(names: Collection[str]) -> list[str]:
    """Those that Kattis takes for an entry point, the likeliest first."""
    found = [name for name in names if name == "__main__.py" or PurePath(name).stem.lower() == "main"]
    return sorted(found, key=lambda name: (name != "__main__.py", name.count("/"), name))


def _imports(code: bytes, name: str) -> bool:
    """Roughly: whether an import statement mentions that file, or the package that holds it."""
    module = re.escape(PurePath(name).parts[0].removesuffix(".py").encode())
    return not is_notebook(name) and bool(re.search(rb"\b(from|import) [\w, ]{0,200}\b%s\b" % module, code))


def has_driver(language: Language, included: Mapping[str, bytes]) -> bool:
    """Whether a package's included files run the submission, and not the other way round."""
    sources = language.sources(included)
    return bool(_named_main(sources) if language.has_entry_point else sources)


def main_file(
    language: Language, own: Mapping[str, bytes], included: Mapping[str, bytes], stated: str | None = None
) -> str:
    """A driver among the included files, or else one of the program's own: never an included helper.

    `stated` is the entry point in submissions.yaml. On the JVM it may be a class, which is returned as it is.
    """
    sources = language.sources(own)
    if stated and not has_driver(language, included):
        if stated in sources or "{class}" in language.run:
            return stated
        if not (sources := [name for name in sources if PurePath(name).stem == PurePath(stated).stem]):
            raise CompileError(f"Its entry point, {stated}, is none of its source files.")
    starting = [name for name in sources if re.search(language.entry.encode(), own[name])]
    if any(map(is_notebook, sources)):
        starting = [name for name in sources if not any(_imports(code, name) for code in own.values())]
    return (_named_main(language.sources(included)) or _named_main(sources) or starting or sources)[0]


def _class_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for path in folder.rglob("*.class"):
        yield path.relative_to(folder).as_posix(), path.read_bytes()
    for path in filter(zipfile.is_zipfile, folder.glob("*.jar")):
        with zipfile.ZipFile(path) as jar:
            for name in jar.namelist():
                if name.endswith(".class") and not name.startswith("kotlin/"):
                    yield name, jar.read(name)


def main_class(folder: Path, main: str) -> str | None:
    """The full name of a compiled JVM class with a `main`; for choice, the one named after the main file."""
    classes = [name.removesuffix(".class") for name, code in _class_files(folder) if _MAIN_METHOD in code]
    stem = PurePath(main).stem.lower()
    named = [name for name in classes if PurePath(name).name.lower() in (stem, f"{stem}kt")]
    found = sorted(named) or _named_main(classes) or sorted(classes)
    return found[0].replace("/", ".") if found else None
