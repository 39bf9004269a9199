"""Prints how long a process's first call takes on each device, with a cold cache and a warm one.

The call is one row of layers-4, so nearly all of it is opening the device. Finding the devices
comes before, and is not counted.
"""

import tempfile

from support.command import Bench, print_header, print_row

# The folders in which qshard, PoCL and NVIDIA's driver each cache compiled kernels.
CACHES = "QSHARD_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"


def first_call(bench: Bench, device: str, folder: str) -> str:
    report = bench.measure(
        "layers-4", "--rows=1", f"--devices={device}", **dict.fromkeys(CACHES, folder)
    )
    return f"{report['results'][0]['first_call_seconds']:.2g} s"


def main() -> None:
    bench = Bench(__doc__)
    print_header("Device", "Cold", "Warm")
    for device in bench.devices():
        with tempfile.TemporaryDirectory() as folder:
            print_row(f"`{device}`", *(first_call(bench, device, folder) for _ in range(2)))


if __name__ == "__main__":
    main()
