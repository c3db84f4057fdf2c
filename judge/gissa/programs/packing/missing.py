"""Names that current CPython and numpy have, but PyPy 3.8 with numpy 1.24 does not."""

import sys

# Modules of the standard library that PyPy 3.8 lacks: those that came later, and those that no PyPy has.
NEWER_MODULES = {"annotationlib", "compression", "graphlib", "tomllib", "zoneinfo"}
_NO_SUCH_MODULE = """
msvcrt tracemalloc winreg winsound
_asyncio _bisect _datetime _decimal _heapq _json _pickle _queue _statistics
"""
# Modules that it has, and that the Python running gissa may have dropped.
_DROPPED_SINCE = """
aifc asynchat asyncore audioop binhex cgi cgitb chunk crypt distutils imghdr imp lib2to3 mailcap nntplib pipes
smtpd sndhdr sunau telnetlib uu xdrlib
"""
_EXTRA = {"numpy", "__pypy__", "pypyjit", "cffi", "__main__", *_DROPPED_SINCE.split()}
MODULES = (set(sys.stdlib_module_names) | _EXTRA) - set(_NO_SUCH_MODULE.split()) - NEWER_MODULES
# How the names start that no PyPy has.
CPYTHON_ONLY = ("gc.", "sys.get")

_BY_MODULE = {
    "base64": "b32hexdecode b32hexencode z85decode z85encode",
    "builtins": "BaseExceptionGroup EncodingWarning ExceptionGroup aiter anext",
    "contextlib": "aclosing chdir",
    "copy": "replace",
    "dataclasses": "KW_ONLY",
    "enum": "EnumType ReprEnum StrEnum member nonmember verify",
    "functools": "Placeholder cache",
    "gc": "callbacks freeze get_count get_threshold is_tracked set_debug set_threshold unfreeze",
    "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
    "itertools": "batched pairwise",
    "math": "cbrt exp2 fma lcm nextafter sumprod ulp",
    "operator": "call",
    "os": "process_cpu_count waitstatus_to_exitcode",
    "random": "binomialvariate randbytes",
    "re": "NOFLAG PatternError",
    "statistics": "correlation covariance kde kde_random linear_regression",
    "sys": "exception getallocatedblocks getrefcount getsizeof orig_argv stdlib_module_names",
    "types": "EllipsisType GenericAlias NoneType UnionType",
    "typing": """Annotated Concatenate LiteralString Never NotRequired ParamSpec ReadOnly Required Self
        TypeAlias TypeGuard TypeIs TypeVarTuple Unpack assert_never assert_type dataclass_transform override
        reveal_type""",
    "numpy": """acos acosh asin asinh astype atan atan2 atanh bitwise_count bitwise_invert
        bitwise_left_shift bitwise_right_shift bool concat cumulative_prod cumulative_sum dtypes exceptions
        isdtype long matrix_transpose matvec permute_dims pow strings trapezoid ulong unique_all
        unique_counts unique_inverse unique_values unstack vecdot vecmat""",
    "numpy.linalg": """cross diagonal matmul matrix_norm matrix_transpose outer svdvals tensordot trace
        vecdot vector_norm""",
}
NAMES = {f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()}

METHODS = {"removeprefix": "str", "removesuffix": "str", "bit_count": "int", "mT": "ndarray"}

KEYWORDS = {
    "builtins.zip": ("strict",),
    "dataclasses.dataclass": ("slots", "kw_only", "match_args"),
    "random.sample": ("counts",),
    "numpy.sort": ("stable",),
    "numpy.argsort": ("stable",),
    "numpy.asarray": ("copy",),
    **{f"bisect.{name}{side}": ("key",) for name in ("bisect", "insort") for side in ("", "_left", "_right")},
}

# Classes that take a subscript only from Python 3.9 on.
GENERICS = {
    *(f"builtins.{name}" for name in ("dict", "frozenset", "list", "set", "tuple", "type")),
    *(f"collections.{name}" for name in ("Counter", "OrderedDict", "defaultdict", "deque")),
    *(f"collections.abc.{name}" for name in ("Callable", "Iterable", "Iterator", "Mapping", "Sequence")),
    "numpy.ndarray",
}
