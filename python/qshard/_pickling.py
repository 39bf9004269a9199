"""Keeps in a pickle or a copy the attributes that a subclass or a user has added to an object."""

from typing import Any


def pack(owner: object, state: Any, *own: str) -> Any:
    """Returns `state`, or (state, added attributes) if `owner` has attributes not named in `own`.

    `state` stands for the attributes in `own`. It must be text or a tuple of plain values, so that
    `unpack` can tell the two forms apart.
    """
    added = {name: value for name, value in vars(owner).items() if name not in own}
    return (state, added) if added else state


def unpack(owner: object, packed: Any) -> Any:
    """Restores the added attributes on `owner`, and returns the state that `pack` was given."""
    match packed:
        case (state, dict(added)):
            vars(owner).update(added)
            return state
    return packed
