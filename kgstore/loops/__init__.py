"""Inner loops, each written twice: in C for speed, and in Python for a machine that had no C compiler at the install.

Tests hold the two to the same results.
"""

from importlib import import_module
from typing import Any


def extension(name: str) -> Any:
    """What `name.c` was compiled to, or None."""
    try:
        return import_module(f"kgstore.loops._{name}")
    except ImportError:
        return None
