"""The process's cache of the work that depends only on a tape's structure.

An entry can be found for as long as anything refers to it. The cache itself refers to the recent
entries, up to a limit in bytes. A runner refers to its structure, and so to the entries that the
structure was made from, whatever their size.
"""

import weakref
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Key: TypeAlias = Any  # a hashable value, usually of nested tuples
_Entry = TypeVar("_Entry")

_MOST_BYTES = 16 * 2**20

# An estimate of the size of the Python objects for one step, symbol or item of a key.
BYTES_PER_ITEM = 256

_entries: "weakref.WeakValueDictionary[Key, Any]" = weakref.WeakValueDictionary()
_recent: list[Any] = []
_recent_bytes = 0

find: Callable[[Key], Any] = _entries.get


def kept(key: Key, make: Callable[[], _Entry], size_of: Callable[[_Entry], int]) -> _Entry:
    """Finds an entry, or else makes and keeps it. `size_of` gives its bytes, with its key's."""
    if (entry := find(key)) is None:
        entry = make()
        keep(key, entry, size_of(entry))
    return entry  # type: ignore[no-any-return]


def keep(key: Key, entry: _Entry, n_bytes: int) -> _Entry:
    """Stores an entry that takes about `n_bytes` with its key, and returns the entry."""
    _entries[key] = entry
    charge(n_bytes)
    if n_bytes <= _MOST_BYTES:
        _recent.append(entry)
    return entry


def charge(n_bytes: int) -> None:
    """Counts bytes towards the limit. Call this when an entry grows after it was stored."""
    global _recent_bytes  # noqa: PLW0603
    if _recent_bytes + n_bytes > _MOST_BYTES:
        _recent.clear()
        _recent_bytes = 0
    if n_bytes <= _MOST_BYTES:
        _recent_bytes += n_bytes


def bytes_of(key: Key) -> int:
    """An estimate of a key's size."""
    total, remaining = BYTES_PER_ITEM, [key]
    while remaining:
        item = remaining.pop()
        if isinstance(item, tuple):
            total += 64 + 8 * len(item)
            remaining += [part for part in item if isinstance(part, (tuple, bytes))]
        elif isinstance(item, bytes):
            total += len(item)
    return total
