/* Running a batch, without the GIL. */
#ifndef QS_PYTHON_RUN_H
#define QS_PYTHON_RUN_H

#include <Python.h>

extern PyMethodDef qs_py_run_functions[];

#endif
