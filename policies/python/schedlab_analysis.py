"""The properties of a policy that follow from its source and its imports."""

from __future__ import annotations

import ast
import os
import sys

from schedlab_connection import PolicyError


def find_param_key(node: ast.AST) -> ast.AST | None:
    """Returns the key if node looks up one key in params."""
    if isinstance(node, ast.Subscript) and is_params(node.value):
        return node.slice
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.In, ast.NotIn)):
        return node.left if is_params(node.comparators[0]) else None
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.args:
        return node.args[0] if is_params(node.func.value) and node.func.attr == "get" else None
    return None


def is_params(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "params"


def list_read_param_names(tree: ast.AST) -> list[str] | None:
    """Returns the keys of params that the module reads, or None if it may compute a key."""
    nodes = list(ast.walk(tree))
    keys = map(find_param_key, nodes)
    names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
    return sorted(set(names)) if len(names) == sum(map(is_params, nodes)) else None


def check_entry_points(tree: ast.AST, defined_names: list[str]) -> None:
    """Raises an error if the module defines an entry point after the first of defined_names, and never refers to it."""
    nodes = list(ast.walk(tree))
    unused_names = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    unused_names -= {node.id for node in nodes if isinstance(node, ast.Name)}
    for name in defined_names[1:]:
        if name in unused_names:
            cause = f"{defined_names[0]} is defined and does not call it"
            raise PolicyError(f"{name} would have no effect, because {cause}; remove one of the two")


def list_local_modules(policy_directory: str) -> list[str]:
    """Returns the relative paths of the loaded modules that were imported from policy_directory."""
    relative_paths = []
    for name, module in list(sys.modules.items()):
        path = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(path, str) and path.startswith(os.path.join(policy_directory, name.split(".")[0])):
            relative_paths.append(os.path.relpath(path, policy_directory))
    return sorted(path for path in relative_paths if path.endswith(".py"))
