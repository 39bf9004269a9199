"""Guards the parts of PennyLane that work on a tape in place of the device.

One is default.qubit, to which fallback.py gives the tapes that the library cannot run. Another is
a gradient transform, for which shifts.py and shifted_observables.py prepare a tape. Where either
would be wrong without an error, the tape is rewritten or refused; postselection.py serves both.
The third is a transform that adds noise, for which noise_models.py prepares a tape.
"""
