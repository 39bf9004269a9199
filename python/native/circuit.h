/* Wraps a qs_circuit in a Python capsule, and gives Python the functions that build a circuit. */
#ifndef QS_PYTHON_CIRCUIT_H
#define QS_PYTHON_CIRCUIT_H

#include <Python.h>

#include "qshard.h"

extern PyMethodDef qs_py_circuit_functions[];

/* The "O&" converter to a qs_circuit pointer. */
int qs_py_to_circuit(PyObject *capsule, void *out);

/* The "O&" converter from bytes to a qs_angle. */
int qs_py_to_angle(PyObject *bytes, void *out);

/* Returns a capsule that owns the circuit. If that fails, it destroys the circuit and returns
 * NULL. */
PyObject *qs_py_from_circuit(qs_circuit *circuit);

#endif
