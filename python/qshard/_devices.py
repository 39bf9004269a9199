"""Lists the devices, and describes the part of a call that each of them ran."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Device:
    """A device from `devices`: a name such as "cuda:0", a description, and memory in bytes."""

    name: str
    description: str
    memory: int


@dataclass(frozen=True)
class Shard:
    """Consecutive rows of a call that one device ran.

    A device that gave up has a shard with no rows, whose `failure` says why. `seconds` is 0 for a
    call that only queued its work on a GPU.
    """

    device: str
    first_row: int
    rows: int
    seconds: float
    failure: str


def devices() -> list[Device]:
    """Lists every device. This loads the GPU drivers, which a forked child then cannot use."""
    return [
        Device(name, description.decode(errors="replace"), memory)
        for name, description, memory in _native.devices()
    ]
