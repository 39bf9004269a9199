/* The functions that give a circuit channels, and density matrices as starts and as outputs. */
#ifndef QS_PYTHON_NOISE_H
#define QS_PYTHON_NOISE_H

#include <Python.h>

extern PyMethodDef qs_py_noise_functions[];

#endif
