/* A call builds a qs_batch from Python's arguments, and runs it with the GIL released. The batch's
 * progress callback takes the GIL back from time to time, to run Python's signal handlers and the
 * user's callback. That is how Ctrl-C ends a long call. */
#include "run.h"

#include "errors.h"
#include "simulator.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, so a call takes it seldom. */
static const double SECONDS_BETWEEN_POLLS = 0.1;

enum { INPUTS, WEIGHTS, OUTPUTS, COTANGENTS, INPUT_GRADS, WEIGHT_GRADS, N_ARRAYS };

typedef struct call {
    qs_py_simulator *owner;
    int single, jacobian, allow_nonfinite_grads;
    Py_ssize_t rows, weight_rows, n_shots;
    PyObject *arrays[N_ARRAYS], *progress;

    Py_buffer views[N_ARRAYS];
    qs_batch batch;
    qs_shots shots;
    qs_kept_states kept;
    PyThreadState *thread;    /* saved while the GIL is released */
    double next_poll;         /* the time before which poll_python does not take the GIL */
    const struct call *outer; /* the next entry in the list `interrupted` */
} call;

/* The calls that this thread has interrupted to run a signal handler or a progress callback, as a
 * list with the innermost call first. */
static _Thread_local const call *interrupted;

/* glibc has gettid only from 2.30 on, and the wheel is for 2.28. */
static bool is_main_thread(void) {
    return syscall(SYS_gettid) == getpid();
}

static double now(void) {
    struct timespec time;
    (void)clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The batch's progress callback. It runs Python's signal handlers, and the user's callback if there
 * is one. An exception from either stays set, and cancels the call. */
static bool poll_python(void *context, size_t rows_done, size_t rows) {
    call *self = context;
    if (rows_done == rows ? self->progress == Py_None : now() < self->next_poll)
        return true;
    /* Only the main thread handles signals, so another thread needs the GIL only for a callback. It
     * must not take the GIL while the process exits: Python would end the thread, and the library's
     * own threads are still using its stack. A call with a callback is cancelled in that case. */
    if (!is_main_thread() && (self->progress == Py_None || !Py_IsInitialized()))
        return self->progress == Py_None;
    PyEval_RestoreThread(self->thread);
    self->outer = interrupted;
    interrupted = self;
    if (PyErr_CheckSignals() == 0 && self->progress != Py_None)
        Py_XDECREF(PyObject_CallFunction(self->progress, "n", (Py_ssize_t)rows_done));
    interrupted = self->outer;
    const bool go_on = !PyErr_Occurred();
    self->thread = PyEval_SaveThread();
    self->next_poll = now() + SECONDS_BETWEEN_POLLS;
    return go_on;
}

/* Raises an error if this thread is in the middle of a call of the same simulator. */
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

/* Describes self->arrays[role] in `out`. The array is None, an address, or an object with a dense
 * buffer. An address is trusted, and a buffer must have exactly the right size. */
static bool to_matrix(call *self, int role, Py_ssize_t rows, size_t columns, qs_matrix *out) {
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
    const size_t jacobian_rows = self->jacobian ? owner->n_outputs : 1;
    qs_batch *batch = &self->batch;
    qs_matrix inputs = {0}, weights = {0}, cotangents = {0};
    if (!to_matrix(self, INPUTS, self->rows, owner->n_inputs, &inputs) ||
        !to_matrix(self, WEIGHTS, self->weight_rows, owner->n_weights, &weights) ||
        !to_matrix(self, OUTPUTS, self->rows,
                   self->n_shots ? (size_t)self->n_shots : owner->n_outputs, &batch->outputs) ||
        !to_matrix(self, COTANGENTS, self->rows, owner->n_outputs, &cotangents) ||
        !to_matrix(self, INPUT_GRADS, self->rows, jacobian_rows * owner->n_inputs,
                   &batch->input_grads) ||
        !to_matrix(self, WEIGHT_GRADS, self->jacobian ? self->rows : self->weight_rows,
                   jacobian_rows * owner->n_weights, &batch->weight_grads))
        return false;
    batch->precision = self->single ? QS_FLOAT32 : QS_FLOAT64;
    batch->inputs = read_only(inputs);
    batch->weights = read_only(weights);
    batch->cotangents = read_only(cotangents);
    batch->flags = self->allow_nonfinite_grads ? QS_ALLOW_NONFINITE_GRADS : 0;
    batch->shots = self->n_shots ? &self->shots : NULL;
    batch->kept = self->kept.row_bytes ? &self->kept : NULL;
    return true;
}

/* Releases the buffers that to_matrix took, and returns `result`. */
static PyObject *end(call *self, PyObject *result) {
    for (int role = 0; role < N_ARRAYS; role++)
        PyBuffer_Release(&self->views[role]);
    return result;
}

/* The "O&" converter for the kept states: None, or (address, row_bytes, filled). */
static int to_kept(PyObject *tuple, void *out) {
    PyObject *address = NULL;
    Py_ssize_t row_bytes = 0;
    int filled = 0;
    if (tuple == Py_None)
        return 1;
    if (!PyArg_ParseTuple(tuple, "Onp", &address, &row_bytes, &filled))
        return 0;
    *(qs_kept_states *)out = (qs_kept_states){
        .data = PyLong_AsVoidPtr(address), .row_bytes = (size_t)row_bytes, .filled = filled};
    return !PyErr_Occurred();
}

/* The "O&" converter for (simulator, single, rows, weight_rows, *arrays, kept), which is the first
 * argument of every function here. */
static int to_call(PyObject *tuple, void *out) {
    call *self = out;
    PyObject **arrays = self->arrays;
    return PyArg_ParseTuple(tuple, "O&pnnOOOOOOO&", qs_py_to_simulator, &self->owner, &self->single,
                            &self->rows, &self->weight_rows, &arrays[INPUTS], &arrays[WEIGHTS],
                            &arrays[OUTPUTS], &arrays[COTANGENTS], &arrays[INPUT_GRADS],
                            &arrays[WEIGHT_GRADS], to_kept, &self->kept) &&
           is_free_to_run(self->owner);
}

/* The "O&" converter for the shots: None, or (count, seed), where the seed may be None. */
static int to_shots(PyObject *tuple, void *out) {
    call *self = out;
    PyObject *seed = Py_None;
    if (tuple != Py_None && !PyArg_ParseTuple(tuple, "nO", &self->n_shots, &seed))
        return 0;
    if (seed != Py_None)
        self->shots = (qs_shots){.seeded = true, .seed = PyLong_AsUnsignedLongLong(seed)};
    return !PyErr_Occurred();
}

/* Reads None, or a CudaPlace: (gpu, stream, scratch, scratch_bytes). */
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
    self.batch.progress = poll_python;
    self.batch.progress_context = &self;
    self.next_poll = now() + SECONDS_BETWEEN_POLLS;

    qs_simulator *simulator = self.owner->simulator;
    qs_error err;
    qs_status status = QS_OK;
    const bool on_gpu = cuda != Py_None;
    self.thread = PyEval_SaveThread();
    if (on_gpu)
        status = qs_simulator_run_cuda(simulator, &self.batch, &place, &err);
    else if (self.jacobian)
        status = qs_simulator_jacobian(simulator, &self.batch, &err);
    else
        status = qs_simulator_run(simulator, &self.batch, &err);
    qs_py_simulator_enforce_budget(self.owner);
    PyEval_RestoreThread(self.thread);
    return end(&self, PyErr_Occurred() ? NULL : qs_py_result(status, &err));
}

static PyObject *scratch_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    call self = {0};
    unsigned gpu = 0;
    if (!PyArg_ParseTuple(args, "O&I", to_call, &self, &gpu) || !fill_batch(&self))
        return end(&self, NULL);
    size_t bytes = 0;
    qs_error err;
    self.thread = PyEval_SaveThread();
    const qs_status status =
        qs_simulator_scratch_bytes(self.owner->simulator, &self.batch, gpu, &bytes, &err);
    PyEval_RestoreThread(self.thread);
    return end(&self, status == QS_OK ? PyLong_FromSize_t(bytes) : qs_py_raise(status, &err));
}

static PyObject *kept_bytes(PyObject *Py_UNUSED(module), PyObject *args) {
    call self = {0};
    int on_gpu = 0;
    if (!PyArg_ParseTuple(args, "O&p", to_call, &self, &on_gpu) || !fill_batch(&self))
        return end(&self, NULL);
    size_t bytes = 0;
    qs_error err;
    self.thread = PyEval_SaveThread();
    const qs_status status =
        qs_simulator_kept_bytes(self.owner->simulator, &self.batch, on_gpu, &bytes, &err);
    PyEval_RestoreThread(self.thread);
    return end(&self, status == QS_OK ? PyLong_FromSize_t(bytes) : qs_py_raise(status, &err));
}

PyMethodDef qs_py_run_functions[] = {
    {"run", run, METH_VARARGS, NULL},
    {"scratch_bytes", scratch_bytes, METH_VARARGS, NULL},
    {"kept_bytes", kept_bytes, METH_VARARGS, NULL},
    {0},
};
