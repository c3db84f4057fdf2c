"""Finding what a Python program uses that Kattis's runtime, PyPy 3.8 with numpy 1.24, lacks.

`scan_program` scans all of a program's files, including those packed into them, and `scan_code` scans one.
Both compare the syntax tree with the tables below. Nothing is run, so a scan can miss things.
"""

import ast
import io
import sys
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from gissa.programs.packing.packed_file import MAX_PARSED_BYTES, unpack


def _dotted_names(names_by_module: dict[str, str]) -> set[str]:
    return {f"{module}.{name}" for module, names in names_by_module.items() for name in names.split()}


# Modules of the standard library that came after Python 3.8.
_NEWER_MODULES = {"annotationlib", "compression", "graphlib", "tomllib", "zoneinfo"}
# Modules of the standard library that no PyPy on Linux has.
_ABSENT_MODULES = """
    msvcrt tracemalloc winreg winsound
    _asyncio _bisect _datetime _decimal _heapq _json _pickle _queue _statistics
"""
# Modules of Python 3.8 that the Python which runs gissa may have dropped.
_DROPPED_MODULES = """
    aifc asynchat asyncore audioop binhex cgi cgitb chunk crypt distutils imghdr imp lib2to3 mailcap nntplib
    pipes smtpd sndhdr sunau telnetlib uu xdrlib
"""
_EXTRA_MODULES = {"numpy", "__pypy__", "pypyjit", "cffi", "__main__"}
_STANDARD_MODULES = {*sys.stdlib_module_names, *_DROPPED_MODULES.split()}
_KATTIS_MODULES = (_STANDARD_MODULES - _NEWER_MODULES - set(_ABSENT_MODULES.split())) | _EXTRA_MODULES

# Names that no PyPy has.
_ABSENT_NAMES = _dotted_names(
    {
        "gc": "callbacks freeze get_count get_threshold is_tracked set_debug set_threshold unfreeze",
        "sys": "getallocatedblocks getrefcount getsizeof",
    }
)
# Names that came after Python 3.8 or numpy 1.24.
_NEWER_NAMES = _dotted_names(
    {
        "base64": "b32hexdecode b32hexencode z85decode z85encode",
        "builtins": "BaseExceptionGroup EncodingWarning ExceptionGroup aiter anext",
        "contextlib": "aclosing chdir",
        "copy": "replace",
        "dataclasses": "KW_ONLY",
        "enum": "EnumType ReprEnum StrEnum member nonmember verify",
        "functools": "Placeholder cache",
        "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
        "itertools": "batched pairwise",
        "math": "cbrt exp2 fma lcm nextafter sumprod ulp",
        "operator": "call",
        "os": "process_cpu_count waitstatus_to_exitcode",
        "random": "binomialvariate randbytes",
        "re": "NOFLAG PatternError",
        "statistics": "correlation covariance kde kde_random linear_regression",
        "sys": "exception orig_argv stdlib_module_names",
        "types": "EllipsisType GenericAlias NoneType UnionType",
        "typing": """Annotated Concatenate LiteralString Never NotRequired ParamSpec ReadOnly Required Self
            TypeAlias TypeGuard TypeIs TypeVarTuple Unpack assert_never assert_type dataclass_transform
            override reveal_type""",
        "numpy": """acos acosh asin asinh astype atan atan2 atanh bitwise_count bitwise_invert
            bitwise_left_shift bitwise_right_shift bool concat cumulative_prod cumulative_sum dtypes
            exceptions isdtype long matrix_transpose matvec permute_dims pow strings trapezoid ulong
            unique_all unique_counts unique_inverse unique_values unstack vecdot vecmat""",
        "numpy.linalg": """cross diagonal matmul matrix_norm matrix_transpose outer svdvals tensordot trace
            vecdot vector_norm""",
    }
)
_LACKING_NAMES = _ABSENT_NAMES | _NEWER_NAMES

# Newer attributes, each with the type that has it. We cannot know an object's type, so the name must do.
_NEWER_ATTRIBUTES = {"removeprefix": "str", "removesuffix": "str", "bit_count": "int", "mT": "ndarray"}
# Newer keyword arguments of functions that Kattis has.
_NEWER_KEYWORDS = {
    "bisect.bisect": ["key"],
    "bisect.bisect_left": ["key"],
    "bisect.bisect_right": ["key"],
    "bisect.insort": ["key"],
    "bisect.insort_left": ["key"],
    "bisect.insort_right": ["key"],
    "builtins.zip": ["strict"],
    "dataclasses.dataclass": ["slots", "kw_only", "match_args"],
    "numpy.argsort": ["stable"],
    "numpy.asarray": ["copy"],
    "numpy.sort": ["stable"],
    "random.sample": ["counts"],
}
# Classes that take a subscript, as in list[int], only from Python 3.9 on.
_NEWER_GENERICS = _dotted_names(
    {
        "builtins": "dict frozenset list set tuple type",
        "collections": "Counter OrderedDict defaultdict deque",
        "collections.abc": "Callable Iterable Iterator Mapping Sequence",
        "numpy": "ndarray",
    }
)
# Newer syntax, by the name of its class in `ast`. The Python that runs gissa may not have all these classes.
_NEWER_SYNTAX = {
    "Match": "the match statement",
    "TryStar": "except*",
    "TypeAlias": "the type statement",
    "TypeVar": "type parameters",
    "TemplateStr": "t-strings",
}

# A `|` beside one of these, or beside None, joins types and not numbers.
_COMMON_TYPES = _dotted_names({"builtins": "bytes float int str"})
# A program that catches one of these around an import is prepared for the import to fail.
_IMPORT_FAILURES = {"ImportError", "ModuleNotFoundError", "AttributeError", "Exception", "BaseException"}


class Obstacle(Enum):
    """The reason why a line will not run on Kattis."""

    TOO_NEW = auto()  # PyPy 3.8 lacks the feature, but Kattis's newer Python without numpy may have it.
    ABSENT = auto()  # No PyPy on Kattis has the feature.
    UNPARSABLE = auto()  # The file is not valid Python.


class Incompatibility(NamedTuple):
    """The first use in a file of something that Kattis's runtime lacks."""

    line: int
    feature: str  # What is lacking, in words. For a file that cannot be parsed, this is the parser's message.
    obstacle: Obstacle = Obstacle.TOO_NEW
    module: str = ""  # The module's name, if a whole module is lacking.
    file: str = ""

    @property
    def is_fatal(self) -> bool:
        """True if choosing a newer Python on Kattis would not help."""
        return self.obstacle is not Obstacle.TOO_NEW

    def __str__(self) -> str:
        place = f"{self.file}, line {self.line}" if self.file else f"line {self.line}"
        if self.obstacle is Obstacle.UNPARSABLE:
            return f"{place}: Python cannot read this ({self.feature})."
        if self.obstacle is Obstacle.ABSENT:
            return f"{place}: Kattis's PyPy lacks {self.feature}."
        return (
            f"{place}: warning: Kattis's PyPy 3.8 with NumPy lacks {self.feature};"
            " its plain Python 3 is newer."
        )


def scan_program(files: dict[str, bytes]) -> list[Incompatibility]:
    """Scan a program's Python files, and the code that is packed into them."""
    modules = list(files.items())
    for name, content in files.items():
        parts = unpack(content)
        if parts:
            modules.append((f"{name} (packed code)", parts[0].data))
            modules += [(part.name, part.data) for part in parts if part.name.endswith(".py")]

    # The program brings its own modules and packages along. A lone file has none, whatever it is called.
    local_modules: set[str] = set()
    if len(modules) > 1:
        for name, _code in modules:
            local_modules.update(name.removesuffix(".py").split("/"))

    incompatibilities = []
    for name, code in modules:
        if len(code) > MAX_PARSED_BYTES:
            continue
        for incompatibility in scan_code(code):
            if incompatibility.module not in local_modules:
                incompatibilities.append(incompatibility._replace(file=name))
    return incompatibilities


def scan_code(code: bytes) -> list[Incompatibility]:
    """Find the first use of each import, name or piece of syntax that Kattis lacks, in order of line."""
    with warnings.catch_warnings(action="ignore"):
        try:
            tree = ast.parse(code)
        except SyntaxError as error:
            return [Incompatibility(error.lineno or 1, error.msg, Obstacle.UNPARSABLE)]
        except (ValueError, RecursionError, MemoryError):
            return [Incompatibility(1, "the file cannot be parsed", Obstacle.UNPARSABLE)]

        namespace = _ModuleNamespace(tree)
        nodes = list(_evaluated_nodes(tree, namespace))
        uses = [use for node in nodes for use in _check_node(node, namespace)]
        uses += _check_syntax(nodes, code)
        uses += _check_f_strings(code)

    first_uses: dict[str, Incompatibility] = {}
    for use in sorted(uses, key=lambda use: (use.line, use.feature)):
        first_uses.setdefault(use.feature, use)
    return list(first_uses.values())


class _ModuleNamespace:
    """What the names in a file stand for. Scopes are ignored, so a name means the same everywhere."""

    def __init__(self, tree: ast.Module) -> None:
        self.defined: set[str] = set()  # The names of the file's own variables, functions and classes.
        self._imported: dict[str, str] = {}  # The full name of each imported name: "np" gives "numpy".
        for node in ast.walk(tree):
            match node:
                case ast.Import(names=aliases):
                    for alias in aliases:
                        self._add_import(alias)
                case ast.ImportFrom(module=str(module), names=aliases):
                    for alias in aliases:
                        self._add_import_from(module, alias)
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    self.defined.add(name)
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    self.defined.add(name)
        self.postpones_annotations = "__future__.annotations" in self._imported.values()

    def _add_import(self, alias: ast.alias) -> None:
        if alias.asname:
            self._imported[alias.asname] = alias.name
        else:
            package = alias.name.partition(".")[0]
            self._imported[package] = package

    def _add_import_from(self, module: str, alias: ast.alias) -> None:
        if alias.name != "*":
            self._imported[alias.asname or alias.name] = f"{module}.{alias.name}"
            return
        # Of all the names that a star imports, only those in our tables matter.
        for full_name in [*_LACKING_NAMES, *_NEWER_KEYWORDS]:
            parent, _, name = full_name.rpartition(".")
            if parent == module:
                self._imported[name] = full_name

    def full_name(self, node: ast.AST) -> str:
        """Return "numpy.linalg.norm" for `np.linalg.norm`, and "" for what is not imported or built in."""
        if isinstance(node, ast.Name) and node.id not in self.defined:
            return self._imported.get(node.id, f"builtins.{node.id}")
        if isinstance(node, ast.Attribute):
            parent = self.full_name(node.value)
            if parent:
                return f"{parent}.{node.attr}"
        return ""


def _evaluated_nodes(tree: ast.Module, namespace: _ModuleNamespace) -> Iterator[ast.AST]:
    """Walk the tree, except for the parts that Python never evaluates or whose failure is handled."""
    stack: list[tuple[ast.AST, bool]] = [(tree, False)]
    while stack:
        node, is_in_function = stack.pop()
        yield node
        if isinstance(node, ast.FunctionDef):
            is_in_function = True
        elif isinstance(node, ast.ClassDef):
            is_in_function = False
        harmless = _harmless_children(node, is_in_function, namespace)
        stack += [(child, is_in_function) for child in ast.iter_child_nodes(node) if child not in harmless]


def _harmless_children(
    node: ast.AST, is_in_function: bool, namespace: _ModuleNamespace
) -> Sequence[ast.AST | None]:
    match node:
        case ast.Try() if any(_handles_failed_import(handler) for handler in node.handlers):
            return [child for child in node.body if isinstance(child, ast.Import | ast.ImportFrom)]
        case ast.If() if namespace.full_name(node.test) == "typing.TYPE_CHECKING":
            return node.body
        # Python never evaluates the annotation of a local variable.
        case ast.AnnAssign() if is_in_function or namespace.postpones_annotations:
            return [node.annotation]
        case ast.arg() if namespace.postpones_annotations:
            return [node.annotation]
        case ast.FunctionDef() if namespace.postpones_annotations:
            return [node.returns]
    return []


def _handles_failed_import(handler: ast.ExceptHandler) -> bool:
    if handler.type is None:  # A bare `except:` catches everything.
        return True
    return any(isinstance(node, ast.Name) and node.id in _IMPORT_FAILURES for node in ast.walk(handler.type))


def _check_node(node: ast.AST, namespace: _ModuleNamespace) -> Iterator[Incompatibility]:
    """Check one node, but not its children, for a module, name or operation that Kattis lacks."""
    match node:
        case ast.Import():
            for alias in node.names:
                yield from _check_import(alias.name, node.lineno)
        case ast.ImportFrom(module=str(module)):
            for alias in node.names:
                yield from _check_import(f"{module}.{alias.name}", node.lineno)
        case ast.Name() | ast.Attribute() if namespace.full_name(node) in _LACKING_NAMES:
            yield _lacking_name(namespace.full_name(node), node.lineno)
        case ast.Attribute(attr=attribute, ctx=ast.Load()):
            if attribute in _NEWER_ATTRIBUTES and attribute not in namespace.defined:
                yield Incompatibility(node.lineno, f"{_NEWER_ATTRIBUTES[attribute]}.{attribute}")
        case ast.Call():
            function = namespace.full_name(node.func)
            for keyword in node.keywords:
                if keyword.arg in _NEWER_KEYWORDS.get(function, []):
                    yield Incompatibility(node.lineno, f"{_short_name(function)}({keyword.arg}=...)")
        case ast.Subscript():
            generic = namespace.full_name(node.value)
            if generic in _NEWER_GENERICS:
                yield Incompatibility(node.lineno, f"{_short_name(generic)}[...] as a type")
        case ast.BinOp(op=ast.BitOr()) | ast.AugAssign(op=ast.BitOr()):
            operands = list(ast.iter_child_nodes(node))
            if any(isinstance(operand, ast.Dict | ast.DictComp) for operand in operands):
                yield Incompatibility(node.lineno, "| between dicts")
            elif any(_is_type(operand, namespace) for operand in operands):
                yield Incompatibility(node.lineno, "| between types")


def _check_import(full_name: str, line: int) -> Iterator[Incompatibility]:
    module = full_name.partition(".")[0]
    if module not in _KATTIS_MODULES:
        obstacle = Obstacle.TOO_NEW if module in _NEWER_MODULES else Obstacle.ABSENT
        yield Incompatibility(line, f"the module {module}", obstacle, module)
    elif full_name in _LACKING_NAMES:
        yield _lacking_name(full_name, line)


def _lacking_name(full_name: str, line: int) -> Incompatibility:
    obstacle = Obstacle.ABSENT if full_name in _ABSENT_NAMES else Obstacle.TOO_NEW
    return Incompatibility(line, _short_name(full_name), obstacle)


def _short_name(full_name: str) -> str:
    return full_name.removeprefix("builtins.")


def _is_type(node: ast.AST, namespace: _ModuleNamespace) -> bool:
    is_none = isinstance(node, ast.Constant) and node.value is None
    return is_none or namespace.full_name(node) in _COMMON_TYPES


def _check_syntax(nodes: list[ast.AST], code: bytes) -> list[Incompatibility]:
    """Name the newer syntax that we know. If there is none, ask the parser, which stops at its first find."""
    uses = [
        Incompatibility(getattr(node, "lineno", 1), _NEWER_SYNTAX[type(node).__name__])
        for node in nodes
        if type(node).__name__ in _NEWER_SYNTAX
    ]
    if uses:
        return uses
    try:
        ast.parse(code, feature_version=(3, 8))
    except SyntaxError as error:
        return [Incompatibility(error.lineno or 1, f"this syntax ({error.msg})")]
    return []


def _check_f_strings(code: bytes) -> list[Incompatibility]:
    """Find strings in an f-string's braces that hold a backslash or the f-string's own quotes.

    From 3.12 on, Python accepts these even when it is asked to parse as 3.8. Before that, it rejects them.
    """
    uses: list[Incompatibility] = []
    if sys.version_info >= (3, 12):
        open_quotes: list[str] = []  # The quotes of each f-string that surrounds the token.
        for token in tokenize.tokenize(io.BytesIO(code).readline):
            if token.type == tokenize.FSTRING_END:
                open_quotes.pop()
            elif token.type in (tokenize.STRING, tokenize.FSTRING_START):
                if open_quotes and any(text in token.string for text in [*open_quotes, "\\"]):
                    line, _column = token.start
                    uses.append(Incompatibility(line, "an f-string's own quotes, or \\, inside its braces"))
                if token.type == tokenize.FSTRING_START:
                    open_quotes.append(token.string.lstrip("fFrR"))
    return uses
