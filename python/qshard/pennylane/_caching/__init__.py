"""Keeps work from one call to the next, under keys that cannot go stale.

cache.py is the process's cache. snapshots.py copies values into keys, including the variables that
a user's code reads, which bytecode.py finds.
"""
