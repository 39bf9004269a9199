"""Runs structures on their values.

jobs.py runs the jobs of one structure as one batch, for which columns.py joins the values into
inputs and weights. holds.py decides which runners keep their states between calls.
"""
