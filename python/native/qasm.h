/* Circuits to and from OpenQASM, and the names that it gives them. */
#ifndef QS_PYTHON_QASM_H
#define QS_PYTHON_QASM_H

#include <Python.h>

extern PyMethodDef qs_py_qasm_functions[];

#endif
