#include "run.h"

#include "errors.h"
#include "simulator.h"

#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, so a call takes it seldom. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

enum { INPUTS, WEIGHTS, OUTPUTS, COTANGENTS, INPUT_GRADS, WEIGHT_GRADS, N_ARRAYS };

typedef struct call {
    qs_py_simulator *owner;
    int single, jacobian, allow_nonfinite_grads;
    Py_ssize_t rows, weight_rows, n_shots;
    PyObject *arrays[N_ARRAYS], *progress;

    Py_buffer views[N_ARRAYS];
    qs_batch batch;
    qs_shots shots;
    PyThreadState *thread; /* saved while the GIL is released */
    double next_look;
    const struct call *outer;
} call;

/* The calls whose progress callback or signal handler this thread is in. */
static _Thread_local const call *interrupted;

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Runs signal handlers and the callback. An exception from either stays set, and ends the call. */
static bool look_up_from_work(void *context, size_t rows_done, size_t rows) {
    call *self = context;
    if (rows_done == rows ? self->progress == Py_None : now() < self->next_look)
        return true;
    /* Only the main thread gets signals. Python ends any other that takes the GIL while the process
     * exits, and the library's threads are using this one's stack. */
    if (gettid() != getpid() && (self->progress == Py_None || !Py_IsInitialized()))
        return self->progress == Py_None;
    PyEval_RestoreThread(self->thread);
    self->outer = interrupted;
    interrupted = self;
    if (PyErr_CheckSignals() == 0 && self->progress != Py_None)
        Py_XDECREF(PyObject_CallFunction(self->progress, "n", (Py_ssize_t)rows_done));
    interrupted = self->outer;
    const bool go_on = !PyErr_Occurred();
    self->thread = PyEval_SaveThread();
    self->next_look = now() + SECONDS_BETWEEN_LOOKS;
    return go_on;
}

static bool is_free_to_run(const qs_py_simulator *owner) {
    for (const call *other = interrupted; other; other = other->outer) {
        if (other->owner == owner) {
            PyErr_SetString(PyExc_RuntimeError,
                            "a signal handler cannot run the simulator that it interrupted");
            return false;
        }
    }
    return true;
}

/* An array is None, an address, which is trusted, or a dense buffer of just the right size. */
static bool take(call *self, int role, Py_ssize_t rows, size_t columns, qs_matrix *out) {
    PyObject *array = self->arrays[role];
    if (array == Py_None)
        return true;
    *out = (qs_matrix){.rows = (size_t)rows, .columns = columns};
    if (PyLong_Check(array)) {
        out->data = PyLong_AsVoidPtr(array);
        return !PyErr_Occurred();
    }
    Py_buffer *view = &self->views[role];
    const bool written = role == OUTPUTS || role >= INPUT_GRADS;
    if (PyObject_GetBuffer(array, view, written ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0)
        return false;
    out->data = view->buf;
    const size_t real_size = self->single ? sizeof(float) : sizeof(double);
    const size_t size = role == OUTPUTS && self->n_shots ? sizeof(uint64_t) : real_size;
    size_t count = 0, bytes = 0;
    if (!__builtin_mul_overflow(out->rows, columns, &count) &&
        !__builtin_mul_overflow(count, size, &bytes) && bytes == (size_t)view->len)
        return true;
    PyErr_Format(PyExc_ValueError, "an array has %zd bytes; it needs %zd rows of %zu times %zu",
                 view->len, rows, columns, size);
    return false;
}

static qs_const_matrix read_only(qs_matrix matrix) {
    return (qs_const_matrix){matrix.data, matrix.rows, matrix.columns};
}

static bool fill_batch(call *self) {
    const qs_py_simulator *owner = self->owner;
    const size_t slopes = self->jacobian ? owner->n_outputs : 1;
    qs_batch *batch = &self->batch;
    qs_matrix inputs = {0}, weights = {0}, cotangents = {0};
    if (!take(self, INPUTS, self->rows, owner->n_inputs, &inputs) ||
        !take(self, WEIGHTS, self->weight_rows, owner->n_weights, &weights) ||
        !take(self, OUTPUTS, self->rows, self->n_shots ? (size_t)self->n_shots : owner->n_outputs,
              &batch->outputs) ||
        !take(self, COTANGENTS, self->rows, owner->n_outputs, &cotangents) ||
        !take(self, INPUT_GRADS, self->rows, slopes * owner->n_inputs, &batch->input_grads) ||
        !take(self, WEIGHT_GRADS, self->jacobian ? self->rows : self->weight_rows,
              slopes * owner->n_weights, &batch->weight_grads))
        return false;
    batch->precision = self->single ? QS_FLOAT32 : QS_FLOAT64;
    batch->inputs = read_only(inputs);
    batch->weights = read_only(weights);
    batch->cotangents = read_only(cotangents);
    batch->flags = self->allow_nonfinite_grads ? QS_ALLOW_NONFINITE_GRADS : 0;
    batch->shots = self->n_shots ? &self->shots : NULL;
    return true;
}

static PyObject *end(call *self, PyObject *result) {
    for (int role = 0; role < N_ARRAYS; role++)
        PyBuffer_Release(&self->views[role]);
    return result;
}

/* From (simulator, single, rows, weight_rows, *arrays), with which every function here begins. */
static int to_call(PyObject *tuple, void *out) {
    call *self = out;
    PyObject **arrays = self->arrays;
    return PyArg_ParseTuple(tuple, "O&pnnOOOOOO", qs_py_to_simulator, &self->owner, &self->single,
                            &self->rows, &self->weight_rows, &arrays[INPUTS], &arrays[WEIGHTS],
                            &arrays[OUTPUTS], &arrays[COTANGENTS], &arrays[INPUT_GRADS],
                            &arrays[WEIGHT_GRADS]) &&
           is_free_to_run(self->owner);
}

/* From None, or (count, seed or None). */
static int to_shots(PyObject *pair, void *out) {
    call *self = out;
    PyObject *seed = Py_None;
    if (pair != Py_None && !PyArg_ParseTuple(pair, "nO", &self->n_shots, &seed))
        return 0;
    if (seed != Py_None)
        self->shots = (qs_shots){.seeded = true, .seed = PyLong_AsUnsignedLongLong(seed)};
    return !PyErr_Occurred();
}

/* From None, or (card, stream, scratch, scratch_bytes). */
static bool to_place(PyObject *tuple, qs_cuda_place *place) {
    PyObject *stream = NULL, *scratch = NULL;
    Py_ssize_t scratch_bytes = 0;
    if (tuple == Py_None)
        return true;
    if (!PyArg_ParseTuple(tuple, "IOOn", &place->card, &stream, &scratch, &scratch_bytes))
        return false;
    place->stream = PyLong_AsVoidPtr(stream);
    place->scratch = PyErr_Occurred() ? NULL : PyLong_AsVoidPtr(scratch);
    place->scratch_bytes = (size_t)scratch_bytes;
    return !PyErr_Occurred();
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *args) {
    call self = {0};
    PyObject *cuda = NULL;
    qs_cuda_place place = {0};
    if (!PyArg_ParseTuple(args, "O&OppO&O", to_call, &self, &cuda, &self.jacobian,
                          &self.allow_nonfinite_grads, to_shots, &self, &self.progress) ||
        !to_place(cuda, &place) || !fill_batch(&self))
        return end(&self, NULL);
    if (self.jacobian && cuda != Py_None)
        return end(&self, PyErr_Format(PyExc_ValueError, "a Jacobian takes arrays on the host"));
    self.batch.progress = look_up_from_work;
    self.batch.progress_context = &self;
    self.next_look = now() + SECONDS_BETWEEN_LOOKS;

    qs_simulator *simulator = self.owner->simulator;
    qs_error err;
    qs_status status = QS_OK;
    const bool on_card = cuda != Py_None;
    self.thread = PyEval_SaveThread();
    if (on_card)
        status = qs_simulator_run_cuda(simulator, &self.batch, &place, &err);
    else if (self.jacobian)
        status = qs_simulator_jacobian(simulator, &self.batch, &err);
    else
        status = qs_simulator_run(simulator, &self.batch, &err);
    qs_py_simulator_settle(self.owner);
    PyEval_RestoreThread(self.thread);
    return end(&self, PyErr_Occurred() ? NULL : qs_py_result(status, &err));
}

static PyObject *scratch_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    call self = {0};
    unsigned card = 0;
    if (!PyArg_ParseTuple(args, "O&I", to_call, &self, &card) || !fill_batch(&self))
        return end(&self, NULL);
    size_t bytes = 0;
    qs_error err;
    self.thread = PyEval_SaveThread();
    const qs_status status =
        qs_simulator_scratch_bytes(self.owner->simulator, &self.batch, card, &bytes, &err);
    PyEval_RestoreThread(self.thread);
    return end(&self, status == QS_OK ? PyLong_FromSize_t(bytes) : qs_py_raise(status, &err));
}

PyMethodDef qs_py_run_functions[] = {
    {"run", run, METH_VARARGS, NULL},
    {"scratch_bytes", scratch_bytes, METH_VARARGS, NULL},
    {0},
};
