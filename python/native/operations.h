/* The functions that give Python a circuit's operations and the parts of its angles. */
#ifndef QS_PYTHON_OPERATIONS_H
#define QS_PYTHON_OPERATIONS_H

#include <Python.h>

extern PyMethodDef qs_py_operations_functions[];

#endif
