"""Finding those uses in a source, without running it."""

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from gissa.programs.packing import missing

_MODULE, _BROKEN = "the module ", "Python cannot read this"
_CAUGHT = {"ImportError", "ModuleNotFoundError", "AttributeError", "Exception", "BaseException"}
_NEWER_SYNTAX = {
    "Match": "the match statement",
    "TryStar": "except*",
    "TypeAlias": "the type statement",
    "TypeVar": "type parameters",
    "TemplateStr": "t-strings",
}


class Lack(NamedTuple):
    line: int
    what: str
    file: str = ""

    @property
    def certain(self) -> bool:
        """Whether Kattis's newer Pythons lack it too."""
        if self.what.startswith(_MODULE):
            return self.what.removeprefix(_MODULE) not in missing.NEWER_MODULES
        return self.what.startswith((_BROKEN, *missing.CPYTHON_ONLY))

    def __str__(self) -> str:
        where = f"{self.file}, line {self.line}" if self.file else f"line {self.line}"
        if self.what.startswith(_BROKEN):
            return f"{where}: {self.what}."
        if self.certain:
            return f"{where}: Kattis's PyPy lacks {self.what}."
        return (
            f"{where}: warning: Kattis's PyPy 3.8 with NumPy lacks {self.what}; its plain Python 3 is newer."
        )


class _Scanner:
    def __init__(self, tree: ast.Module) -> None:
        self.found: list[Lack] = []
        self._imported: dict[str, str] = {}
        self._own: set[str] = set()
        self._in_function = False
        for node in ast.walk(tree):
            match node:
                case ast.Import(names=aliases):
                    self._imported |= {a.asname: a.name for a in aliases if a.asname}
                    tops = (a.name.partition(".")[0] for a in aliases if not a.asname)
                    self._imported |= {top: top for top in tops}
                case ast.ImportFrom(module=str(module), names=aliases):
                    self._imported |= {a.asname or a.name: f"{module}.{a.name}" for a in aliases}
                    if aliases[0].name == "*":
                        lacked = (name.rpartition(".") for name in missing.NAMES | set(missing.KEYWORDS))
                        self._imported |= {name: f"{module}.{name}" for of, _, name in lacked if of == module}
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self._own.add(name)
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    self._own.add(name)
        self._lazy_annotations = "__future__.annotations" in self._imported.values()

    def _dotted(self, node: ast.AST) -> str:
        """What an expression such as `np.linalg.norm` names, or an empty string."""
        if isinstance(node, ast.Name) and node.id not in self._own:
            return self._imported.get(node.id, f"builtins.{node.id}")
        if isinstance(node, ast.Attribute) and (owner := self._dotted(node.value)):
            return f"{owner}.{node.attr}"
        return ""

    def _imports(self, names: list[str]) -> Iterator[str]:
        for name in names:
            if (top := name.partition(".")[0]) not in missing.MODULES:
                yield _MODULE + top
            elif name in missing.NAMES:
                yield name

    def _lacks(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Import(names=aliases):
                yield from self._imports([alias.name for alias in aliases])
            case ast.ImportFrom(module=str(module), names=aliases):
                yield from self._imports([f"{module}.{alias.name}" for alias in aliases])
            case ast.Name() | ast.Attribute() if (name := self._dotted(node)) in missing.NAMES:
                yield name.removeprefix("builtins.")
            case ast.Attribute(attr=name, ctx=ast.Load()) if (
                name in missing.METHODS and name not in self._own
            ):
                yield f"{missing.METHODS[name]}.{name}"
            case ast.Call(func=function, keywords=keywords):
                name = self._dotted(function)
                used = (keyword.arg for keyword in keywords if keyword.arg in missing.KEYWORDS.get(name, ()))
                yield from (f"{name.removeprefix('builtins.')}({keyword}=...)" for keyword in used)
            case ast.Subscript(value=value) if (name := self._dotted(value)) in missing.GENERICS:
                yield f"{name.removeprefix('builtins.')}[...] as a type"
            case ast.BinOp(op=ast.BitOr()) | ast.AugAssign(op=ast.BitOr()):
                operands = list(ast.iter_child_nodes(node))
                if any(isinstance(operand, ast.Dict | ast.DictComp) for operand in operands):
                    yield "| between dicts"
                elif any(self._is_type(operand) for operand in operands):
                    yield "| between types"
            case _ if type(node).__name__ in _NEWER_SYNTAX:
                yield _NEWER_SYNTAX[type(node).__name__]

    def _is_type(self, node: ast.AST) -> bool:
        is_none = isinstance(node, ast.Constant) and node.value is None
        return is_none or self._dotted(node).removeprefix("builtins.") in ("int", "str", "float", "bytes")

    def _skipped(self, node: ast.AST) -> list[ast.AST | None]:
        """The children that are never evaluated, or whose failure the program handles."""
        match node:
            case ast.Try(body=body, handlers=handlers):
                caught = {
                    n.id for h in handlers if h.type for n in ast.walk(h.type) if isinstance(n, ast.Name)
                }
                if caught & _CAUGHT or any(handler.type is None for handler in handlers):
                    return [line for line in body if isinstance(line, ast.Import | ast.ImportFrom)]
            case ast.If(test=test, body=body) if self._dotted(test) == "typing.TYPE_CHECKING":
                return list(body)
            case ast.AnnAssign(annotation=annotation) if self._lazy_annotations or self._in_function:
                return [annotation]
            case ast.arg(annotation=annotation) | ast.FunctionDef(returns=annotation) if (
                self._lazy_annotations
            ):
                return [annotation]
        return []

    def scan(self, tree: ast.Module) -> None:
        pending: list[tuple[ast.AST, bool]] = [(tree, False)]
        while pending:
            node, self._in_function = pending.pop()
            self.found += (Lack(getattr(node, "lineno", 1), what) for what in self._lacks(node))
            inside = isinstance(node, ast.FunctionDef) or (
                self._in_function and not isinstance(node, ast.ClassDef)
            )
            skipped = self._skipped(node)
            pending += ((child, inside) for child in ast.iter_child_nodes(node) if child not in skipped)


def _reused_quotes(source: bytes) -> list[Lack]:
    """From 3.12 on, Python accepts these even when asked for an older grammar."""
    found: list[Lack] = []
    if sys.version_info >= (3, 12):
        quotes: list[str] = []
        for token in tokenize.tokenize(io.BytesIO(source).readline):
            if token.type == tokenize.FSTRING_END:
                quotes.pop()
            elif token.type in (tokenize.STRING, tokenize.FSTRING_START):
                if quotes and any(text in token.string for text in (*quotes, "\\")):
                    found.append(Lack(token.start[0], "an f-string's own quotes, or \\, inside its braces"))
                if token.type == tokenize.FSTRING_START:
                    quotes.append(token.string.lstrip("fFrR"))
    return found


def _syntax_error(source: bytes) -> list[Lack]:
    try:
        ast.parse(source, feature_version=(3, 8))
    except SyntaxError as error:
        return [Lack(error.lineno or 1, f"this syntax ({error.msg})")]
    return []


def lacking(source: bytes) -> list[Lack]:
    """Each import, name or piece of syntax that is lacking, at its first use."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(source)
        except SyntaxError as error:
            return [Lack(error.lineno or 1, f"{_BROKEN} ({error.msg})")]
        except (ValueError, RecursionError, MemoryError):
            return [Lack(1, f"{_BROKEN} (the file cannot be parsed)")]
        scanner = _Scanner(tree)
        scanner.scan(tree)
        found = [*scanner.found, *_reused_quotes(source)]
        if not any(lack.what in _NEWER_SYNTAX.values() for lack in found):
            found += _syntax_error(source)
    return sorted({lack.what: lack for lack in sorted(found, reverse=True)}.values())
