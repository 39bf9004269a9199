/* The library's statuses as Python's exceptions. */
#ifndef QS_PYTHON_ERRORS_H
#define QS_PYTHON_ERRORS_H

#include <Python.h>
#include <qshard.h>

/* Makes DeviceError, and adds it to the module. Returns -1 with an exception on failure. */
int qs_py_add_errors(PyObject *module);

/* Raises the exception for a status other than QS_OK, and returns NULL. */
PyObject *qs_py_raise(qs_status status, const qs_error *err);

/* None for QS_OK, and otherwise as qs_py_raise. */
PyObject *qs_py_result(qs_status status, const qs_error *err);

#endif
