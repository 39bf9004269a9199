"""The options that every front end takes, and the key that they form with a circuit."""

import json
import os
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, TypeAlias

from . import _checks
from ._devices import Device
from ._native import VERSION

Devices: TypeAlias = str | Device | Sequence[str | Device] | None


class Options(NamedTuple):
    """The options after checking. None stands for an option's default."""

    devices: str | None = None
    max_workers: int | None = None
    max_memory: int | None = None

    @classmethod
    def checked(cls, devices: Devices, max_workers: int | None, max_memory: float | None) -> Self:
        if isinstance(max_memory, float) and max_memory.is_integer():
            max_memory = int(max_memory)  # users write sizes such as 2e9
        return cls(
            None if devices is None else _device_list(devices),
            None
            if max_workers is None
            else _checks.integer("max_workers", max_workers, 1, 2**31 - 1),
            None
            if max_memory is None
            else _checks.integer("max_memory", max_memory, 1, sys.maxsize),
        )

    @classmethod
    def stored(cls, options: Sequence[Any]) -> Self:
        """Checks options from a pickle or a key, to which a later release may have added."""
        if len(options) > len(cls._fields):
            raise ValueError(
                f"{len(options)} options were saved, and qshard {VERSION} knows "
                f"{len(cls._fields)}; a newer qshard is needed"
            )
        return cls.checked(*options)

    def key(self, description: str) -> str:
        """Returns the ASCII string that identifies a runner: a line of JSON, then the description.

        The line is [devices, max_workers, max_memory, resolved devices]. The last entry replaces
        a default with the value that QSHARD_DEVICES has at this moment, or else with "auto".
        """
        default = os.environ.get("QSHARD_DEVICES") or "auto"
        resolved = default if self.devices is None else self.devices
        return f"{json.dumps([*self, resolved])}\n{description}"


def _device_list(devices: object) -> str:
    items = devices if isinstance(devices, list | tuple) else [devices]
    names = (item.name if isinstance(item, Device) else item for item in items)
    return ",".join(_checks.text("devices", name, "cuda:0,cpu") for name in names)
