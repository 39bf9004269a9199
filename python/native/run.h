/* The module's functions that run a batch, and that give the size of its scratch on a GPU. */
#ifndef QS_PYTHON_RUN_H
#define QS_PYTHON_RUN_H

#include <Python.h>

extern PyMethodDef qs_py_run_functions[];

#endif
