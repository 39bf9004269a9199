/* A reference-counted qs_simulator. Its owners are the capsules that Python has for it, and the
 * threads that are using it without the GIL.
 *
 * The simulator of a shared runner has that runner's key, by which XLA's handler finds it. The head
 * of python/qshard/_shared.py explains keys, holds and the budget. */
#ifndef QS_PYTHON_SIMULATOR_H
#define QS_PYTHON_SIMULATOR_H

#include <Python.h>
#include <qshard.h>

/* The budget: the most bytes that the simulators with a key and without a hold keep together. */
enum { QS_PY_UNHELD_BYTES = 256 << 20 };

typedef struct qs_py_simulator {
    qs_simulator *simulator;
    size_t n_inputs, n_weights, n_outputs;

    /* The remaining fields are private to simulator.c. */
    struct qs_py_simulator *next;
    size_t owners, key_bytes; /* key_bytes is 0 if the simulator has no key */
    size_t runner_bytes;      /* an estimate of what its Runner keeps in Python */
    bool held;                /* whether a layer, function or PennyLane device has a hold on it */
    bool emptied;             /* whether its states have been freed since its last call */
    char key[];
} qs_py_simulator;

extern PyMethodDef qs_py_simulator_functions[];

/* The "O&" converter to a qs_py_simulator pointer, which is valid while the capsule lives. */
int qs_py_to_simulator(PyObject *capsule, void *out);

/* Returns the simulator of the shared runner with this key, and makes the caller an owner. Any
 * thread may call this. It takes the GIL only if there is no such simulator, to have Python create
 * one. On failure it returns NULL, with the cause in `err`. */
qs_py_simulator *qs_py_simulator_acquire(const char *key, size_t key_bytes, qs_error *err);

/* Call this after each call of `self`. If `self` has a key and no hold, this marks it as the most
 * recently used, and frees the states of such simulators until they fit in the budget. The caller
 * need not have the GIL. */
void qs_py_simulator_enforce_budget(qs_py_simulator *self);

/* Gives up the caller's ownership. The last owner destroys the simulator. No GIL is needed. */
void qs_py_simulator_release(qs_py_simulator *self);

#endif
