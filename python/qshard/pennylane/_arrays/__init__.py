"""Treats the arrays of NumPy, Autograd, PyTorch and JAX alike.

values.py says what a parameter's type reveals. frameworks.py converts arrays and runs a circuit in
the framework of one call, for which in_autograd.py supplies Autograd's primitives. That module,
in_torch.py and in_jax.py also differentiate an expectation that NumPy computes. refusals.py raises
errors that depend on values which a transform such as `jax.jit` may hide.
"""
