"""Shortens the names in a player's code that the minifier leaves alone: attributes and parameters.

Every byte of code is a byte less for the word vectors. The minifier must assume that other code uses these
names, but a bundled player is a whole program, so they can be renamed throughout.
"""

import ast
import importlib
import itertools
import lzma
import string
from array import array
from collections import Counter

import numpy as np

# The libraries' objects that the players use. An attribute that one of these has is never renamed, since
# the code alone does not show whether `x.read` means the player's attribute or a library's.
_LIBRARY_OBJECTS = (
    *(bytes, str, int, float, list, dict, set, array, Counter, lzma.LZMADecompressor),
    *(np.ndarray, np.generic, np.ufunc, np.linalg, np.random, np.random.RandomState),
)


def shorten_names(code: bytes) -> bytes:
    """Return a bundled player's code with short names. Only its `main` is meant to be called from outside."""
    import python_minifier

    tree = ast.parse(code)
    _rename_attributes(tree)
    _make_parameters_positional(tree)
    minified: str = python_minifier.minify(
        ast.unparse(tree), hoist_literals=False, rename_globals=True, preserve_globals=["main"]
    )
    return minified.encode()


def _rename_attributes(tree: ast.Module) -> None:
    """Rename the methods that the code defines, and the attributes that it assigns to."""
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    methods = [node for owner in classes for node in owner.body if isinstance(node, ast.FunctionDef)]
    defined = {method.name for method in methods}
    defined |= {attribute.attr for attribute in attributes if isinstance(attribute.ctx, ast.Store)}
    reserved = _library_attributes(tree)
    renamable = {name for name in defined - reserved if not name.startswith("__")}

    # The most used attributes get the shortest names.
    use_counts = Counter(attribute.attr for attribute in attributes)
    old_names = sorted(renamable, key=lambda name: (-use_counts[name], name))
    letter_pairs = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
    taken = reserved | defined | set(use_counts)
    free_names = [name for name in [*string.ascii_letters, *letter_pairs] if name not in taken]
    new_names = dict(zip(old_names, free_names, strict=False))
    for attribute in attributes:
        attribute.attr = new_names.get(attribute.attr, attribute.attr)
    for method in methods:
        method.name = new_names.get(method.name, method.name)


def _library_attributes(tree: ast.Module) -> set[str]:
    """The attribute names of `_LIBRARY_OBJECTS`, and of the modules that the code imports."""
    owners: list[object] = list(_LIBRARY_OBJECTS)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            owners += [importlib.import_module(alias.name) for alias in node.names]
    return {name for owner in owners for name in dir(owner)}


def _make_parameters_positional(tree: ast.Module) -> None:
    """Mark parameters as positional-only if no call passes them by name. The minifier then renames them."""
    keywords = {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword)}
    for node in ast.walk(tree):
        if isinstance(node, ast.arguments) and keywords.isdisjoint(argument.arg for argument in node.args):
            node.posonlyargs += node.args
            node.args = []
