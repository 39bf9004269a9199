/* The functions that read and write OpenQASM for Python, and give the names of a circuit's
 * columns. */
#ifndef QS_PYTHON_QASM_H
#define QS_PYTHON_QASM_H

#include <Python.h>

extern PyMethodDef qs_py_qasm_functions[];

#endif
