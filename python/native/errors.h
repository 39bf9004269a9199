/* Turns the library's status codes into Python exceptions. */
#ifndef QS_PYTHON_ERRORS_H
#define QS_PYTHON_ERRORS_H

#include <Python.h>
#include <qshard.h>

/* Creates DeviceError, and adds it to the module. On failure, sets an exception and returns -1. */
int qs_py_add_errors(PyObject *module);

/* Raises the exception for a status other than QS_OK, and returns NULL. */
PyObject *qs_py_raise(qs_status status, const qs_error *err);

/* Returns None for QS_OK. For any other status, does what qs_py_raise does. */
PyObject *qs_py_result(qs_status status, const qs_error *err);

#endif
