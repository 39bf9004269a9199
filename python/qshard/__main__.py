"""The `qshard` command: replaces this process with the C program that the package contains."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> None:
    # Python ignores these signals, and the C program would inherit that setting.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(Path(_native.__file__).with_name("qshard"), ["qshard", *sys.argv[1:]])


if __name__ == "__main__":
    main()
