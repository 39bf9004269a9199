"""The benchmark against other simulators. `python -m peers --help`, in bench/, explains it."""
