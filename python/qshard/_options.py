"""The three choices that every face takes, and the key that they make with a circuit."""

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
    """None stands for each default."""

    devices: str | None = None
    max_workers: int | None = None
    max_memory: int | None = None

    @classmethod
    def checked(cls, devices: Devices, max_workers: int | None, max_memory: float | None) -> Self:
        if isinstance(max_memory, float) and max_memory.is_integer():
            max_memory = int(max_memory)  # as in 2e9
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
        """From a pickle or a key, which a later release may have made."""
        if len(options) > len(cls._fields):
            raise ValueError(
                f"{len(options)} options were saved, and qshard {VERSION} knows "
                f"{len(cls._fields)}; a newer qshard is needed"
            )
        return cls.checked(*options)

    def key(self, description: str) -> str:
        """All that makes a runner, as one ASCII string: a line of options, then the description.

        The line ends with the devices that are meant now, which the environment may have chosen.
        """
        default = os.environ.get("QSHARD_DEVICES") or "auto"
        meant = default if self.devices is None else self.devices
        return f"{json.dumps([*self, meant])}\n{description}"


def _device_list(devices: object) -> str:
    items = devices if isinstance(devices, list | tuple) else [devices]
    names = (item.name if isinstance(item, Device) else item for item in items)
    return ",".join(_checks.text("devices", name, "cuda:0,cpu") for name in names)
