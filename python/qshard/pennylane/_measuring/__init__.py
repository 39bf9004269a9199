"""Chooses the outputs that a tape's measurements need, and makes their results from those.

exact.py does so without shots. What the library cannot measure, state.py computes from the state,
through observables.py and sparse.py, or density.py from a density matrix. shots.py does so with
shots: terms.py and groups.py decide which measurements share their shots, and statistics.py
computes the results from the outcomes. shadows.py draws classical shadows.
"""
