/* A qs_simulator with several owners: a capsule, and threads that use it without the GIL. */
#ifndef QS_PYTHON_SIMULATOR_H
#define QS_PYTHON_SIMULATOR_H

#include <Python.h>
#include <qshard.h>

/* The budget: what all simulators that have a key and are not held may keep together. */
enum { QS_PY_UNHELD_BYTES = 256 << 20 };

typedef struct qs_py_simulator {
    qs_simulator *simulator;
    size_t n_inputs, n_weights, n_outputs;

    /* The rest is for simulator.c. */
    struct qs_py_simulator *next;
    size_t owners, key_bytes;
    size_t runner_bytes; /* an estimate of what its Runner keeps in Python */
    bool held;           /* by a layer, function or device of the user's */
    bool emptied;        /* its states have been freed since its last call */
    char key[];
} qs_py_simulator;

extern PyMethodDef qs_py_simulator_functions[];

/* The "O&" converter to a qs_py_simulator pointer, which is good while the capsule lives. */
int qs_py_to_simulator(PyObject *capsule, void *out);

/* Finds the simulator of the shared runner with this key, from any thread. It takes the GIL only if
 * there is none, to have it made anew. On failure it returns NULL, with the cause in `err`. */
qs_py_simulator *qs_py_simulator_acquire(const char *key, size_t key_bytes, qs_error *err);

/* Follows each call of a simulator with a key. If the user holds nothing that has this simulator,
 * it frees the states of such simulators until they are within their budget. It needs no GIL. */
void qs_py_simulator_settle(qs_py_simulator *self);

/* Ends what qs_py_simulator_acquire began. It needs no GIL. */
void qs_py_simulator_release(qs_py_simulator *self);

#endif
