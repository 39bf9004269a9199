#include "simulator.h"

#include "circuit.h"
#include "errors.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char CAPSULE[] = "qshard.simulator";

/* `keyed` lists the simulators that have a key. Among those without a hold, the most recently used
 * comes first. The lock covers the list, and each simulator's fields from `next` on. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static qs_py_simulator *keyed;

static void lock_list(void) {
    (void)pthread_mutex_lock(&lock);
}

static void unlock_list(void) {
    (void)pthread_mutex_unlock(&lock);
}

/* A fork takes the lock, so that the child never inherits it from a thread that it lacks. */
__attribute__((constructor)) static void watch_for_forks(void) {
    (void)pthread_atfork(lock_list, unlock_list, unlock_list);
}

static void remove_from_list(const qs_py_simulator *self) {
    qs_py_simulator **link = &keyed;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
}

void qs_py_simulator_release(qs_py_simulator *self) {
    lock_list();
    const bool last = --self->owners == 0;
    if (last && self->key_bytes)
        remove_from_list(self);
    unlock_list();
    if (last) {
        qs_simulator_destroy(self->simulator);
        free(self);
    }
}

static size_t kept_bytes(const qs_py_simulator *self) {
    return self->runner_bytes + qs_simulator_memory(self->simulator);
}

/* Returns a simulator whose states do not fit in the budget, and makes the caller an owner. Returns
 * NULL if all fit. Only Python can free a simulator's compiled programs, so the programs of emptied
 * simulators are counted first. The rest of the budget goes to the most recently used ones. */
static qs_py_simulator *find_excess(void) {
    size_t total = 0;
    qs_py_simulator *found = NULL;
    lock_list();
    for (const qs_py_simulator *each = keyed; each; each = each->next)
        total += !each->held && each->emptied ? kept_bytes(each) : 0;
    for (qs_py_simulator *each = keyed; each && !found; each = each->next) {
        if (each->held || each->emptied)
            continue;
        total += kept_bytes(each);
        if (total > QS_PY_UNHELD_BYTES) {
            found = each;
            found->emptied = true;
            found->owners++;
        }
    }
    unlock_list();
    return found;
}

void qs_py_simulator_enforce_budget(qs_py_simulator *self) {
    lock_list();
    const bool counts = self->key_bytes && !self->held;
    self->emptied = false;
    if (counts) {
        remove_from_list(self);
        self->next = keyed;
        keyed = self;
    }
    unlock_list();
    for (qs_py_simulator *excess = NULL; counts && (excess = find_excess());) {
        qs_simulator_release_memory(excess->simulator);
        qs_py_simulator_release(excess);
    }
}

/* Returns the simulator with this key, and makes the caller an owner, or returns NULL. */
static qs_py_simulator *find(const char *key, size_t key_bytes) {
    lock_list();
    qs_py_simulator *found = keyed;
    while (found && (found->key_bytes != key_bytes || memcmp(found->key, key, key_bytes) != 0))
        found = found->next;
    if (found)
        found->owners++;
    unlock_list();
    return found;
}

/* Clears Python's current exception, and copies its message to `err`. */
static void move_exception(qs_error *err) {
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *text = value ? PyObject_Str(value) : NULL;
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    snprintf(err->message, sizeof err->message, "%s", message ? message : "no simulator was made");
    Py_XDECREF(text);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    PyErr_Clear();
}

qs_py_simulator *qs_py_simulator_acquire(const char *key, size_t key_bytes, qs_error *err) {
    qs_py_simulator *found = find(key, key_bytes);
    if (found)
        return found;
    if (!Py_IsInitialized()) {
        snprintf(err->message, sizeof err->message, "the Python interpreter has shut down");
        return NULL;
    }
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule("qshard._shared");
    PyObject *text = module ? PyUnicode_FromStringAndSize(key, (Py_ssize_t)key_bytes) : NULL;
    PyObject *runner = text ? PyObject_CallMethod(module, "lookup", "O", text) : NULL;
    PyObject *capsule = runner ? PyObject_CallMethod(runner, "open", NULL) : NULL;
    found = capsule ? find(key, key_bytes) : NULL;
    if (!found)
        move_exception(err);
    Py_XDECREF(capsule);
    Py_XDECREF(runner);
    Py_XDECREF(text);
    Py_XDECREF(module);
    PyGILState_Release(gil);
    return found;
}

int qs_py_to_simulator(PyObject *capsule, void *out) {
    return (*(qs_py_simulator **)out = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

static void destroy(PyObject *capsule) {
    qs_py_simulator_release(PyCapsule_GetPointer(capsule, CAPSULE));
}

static PyObject *wrap(qs_py_simulator *self) {
    PyObject *capsule = PyCapsule_New(self, CAPSULE, destroy);
    if (!capsule)
        qs_py_simulator_release(self);
    return capsule;
}

/* Replaces the simulator with its tangent. `choice` is (inputs, weights, with_outputs,
 * weights_by_row), where the first two are the bytes of arrays of size_t. */
static bool take_tangent(qs_py_simulator *self, PyObject *choice) {
    PyObject *inputs = NULL, *weights = NULL;
    int with_outputs = 0, weights_by_row = 0;
    if (!PyArg_ParseTuple(choice, "SSpp", &inputs, &weights, &with_outputs, &weights_by_row))
        return false;
    const qs_tangent tangent = {.inputs = (const void *)PyBytes_AsString(inputs),
                                .n_inputs = (size_t)PyBytes_Size(inputs) / sizeof(size_t),
                                .weights = (const void *)PyBytes_AsString(weights),
                                .n_weights = (size_t)PyBytes_Size(weights) / sizeof(size_t),
                                .with_outputs = with_outputs,
                                .weights_by_row = weights_by_row};
    qs_simulator *below = self->simulator;
    qs_error err;
    const qs_status status = qs_simulator_tangent(below, &tangent, &self->simulator, &err);
    qs_simulator_destroy(below);
    if (status != QS_OK)
        return qs_py_raise(status, &err);
    self->n_inputs += tangent.n_inputs;
    *(weights_by_row ? &self->n_inputs : &self->n_weights) += tangent.n_weights;
    self->n_outputs <<= with_outputs;
    return true;
}

/* This keeps the GIL throughout, so that the circuit cannot change, and two threads cannot both
 * create a simulator for one key. */
static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    qs_options options = {0};
    Py_ssize_t max_memory = 0;
    const char *key = NULL;
    PyObject *tangents = NULL;
    if (!PyArg_ParseTuple(args, "O&zInsO!", qs_py_to_circuit, &circuit, &options.devices,
                          &options.max_workers, &max_memory, &key, &PyTuple_Type, &tangents))
        return NULL;
    const size_t key_bytes = strlen(key);
    options.max_memory = (size_t)max_memory;
    qs_py_simulator *self = find(key, key_bytes);
    if (self)
        return wrap(self);

    self = malloc(sizeof *self + key_bytes);
    if (!self)
        return PyErr_NoMemory();
    *self = (qs_py_simulator){.n_inputs = qs_circuit_n_inputs(circuit),
                              .n_weights = qs_circuit_n_weights(circuit),
                              .n_outputs = qs_circuit_n_outputs(circuit),
                              .owners = 1,
                              .key_bytes = key_bytes};
    memcpy(self->key, key, self->key_bytes);
    qs_error err;
    const qs_status status = qs_simulator_create(circuit, &options, &self->simulator, &err);
    if (status != QS_OK) {
        free(self);
        return qs_py_raise(status, &err);
    }
    for (Py_ssize_t i = 0; i < PyTuple_Size(tangents); i++) {
        if (!take_tangent(self, PyTuple_GetItem(tangents, i))) {
            qs_simulator_destroy(self->simulator);
            free(self);
            return NULL;
        }
    }
    /* The Runner keeps its own circuit, which is about as large as a new simulator. The circuit's
     * text is also stored three times: as the Runner's key, as its description, and here. */
    self->runner_bytes = qs_simulator_memory(self->simulator) + 3 * self->key_bytes;
    if (key_bytes) {
        lock_list();
        self->next = keyed;
        keyed = self;
        unlock_list();
    }
    return wrap(self);
}

static PyObject *list_shards(const qs_shard *shards, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t i = 0; list && i < count; i++) {
        const qs_shard *shard = &shards[i];
        PyObject *item = Py_BuildValue("snndy", shard->device, (Py_ssize_t)shard->first_row,
                                       (Py_ssize_t)shard->rows, shard->seconds, shard->failure);
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_py_simulator *self = NULL;
    if (!qs_py_to_simulator(capsule, &self))
        return NULL;
    /* Another thread's call may lengthen the report between one try and the next. */
    for (size_t capacity = 8;;) {
        qs_shard *shards = PyMem_Calloc(capacity, sizeof *shards);
        if (!shards)
            return PyErr_NoMemory();
        const size_t count = qs_simulator_report(self->simulator, shards, capacity);
        PyObject *list = count <= capacity ? list_shards(shards, count) : NULL;
        PyMem_Free(shards);
        if (count <= capacity)
            return list;
        capacity = count;
    }
}

static PyObject *set_held(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_py_simulator *self = NULL;
    int held = 0;
    if (!PyArg_ParseTuple(args, "O&p", qs_py_to_simulator, &self, &held))
        return NULL;
    lock_list();
    self->held = held;
    unlock_list();
    qs_py_simulator_enforce_budget(self);
    return Py_NewRef(Py_None);
}

static PyObject *memory(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_py_simulator *self = NULL;
    if (capsule != Py_None && !qs_py_to_simulator(capsule, &self))
        return NULL;
    return PyLong_FromSize_t(self ? kept_bytes(self) : qs_simulator_memory(NULL));
}

static PyObject *release_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyThreadState *thread = PyEval_SaveThread();
    qs_simulator_release_memory(NULL);
    PyEval_RestoreThread(thread);
    return Py_NewRef(Py_None);
}

PyMethodDef qs_py_simulator_functions[] = {
    {"set_held", set_held, METH_VARARGS, NULL},
    {"memory", memory, METH_O, NULL},
    {"release_memory", release_memory, METH_NOARGS, NULL},
    {"simulator", create, METH_VARARGS, NULL},
    {"report", report, METH_O, NULL},
    {0},
};
