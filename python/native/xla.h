/* The handlers that XLA calls to run a batch, on the CPU and on CUDA. */
#ifndef QS_PYTHON_XLA_H
#define QS_PYTHON_XLA_H

#include <Python.h>

extern PyMethodDef qs_py_xla_functions[];

#endif
