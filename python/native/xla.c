/* The handler for the custom call that python/qshard/jax/_lowering.py emits.
 *
 * A call has three attributes, all strings. `key` is the key of its runner. `operands` and
 * `results` have one letter for each buffer, which gives the buffer's role:
 *
 *     operands    x inputs, w weights, c cotangents, k kept states
 *     results     y outputs, X input gradients, W weight gradients, K kept states, s scratch
 *
 * The last axis of a buffer is its columns, and the other axes together are its rows. The library
 * checks both counts against the circuit, so no call can overrun a buffer. */
#include "xla.h"

#include "simulator.h"
#include "xla_abi.h"

#include <fenv.h>
#include <string.h>

enum { INPUTS, WEIGHTS, COTANGENTS, OLD_STATES, FIRST_RESULT };
enum { OUTPUTS = FIRST_RESULT, INPUT_GRADS, WEIGHT_GRADS, NEW_STATES, SCRATCH, N_ROLES };
static const char LETTERS[N_ROLES + 1] = "xwckyXWKs";

typedef struct call {
    const qs_xla_string *key;
    const qs_xla_buffer *buffers[N_ROLES]; /* by role; NULL for a role that the call lacks */
    qs_kept_states kept;
} call;

static const qs_xla_string *attribute(const qs_xla_frame *frame, const char *name) {
    const qs_xla_attributes *all = &frame->attributes;
    for (int64_t i = 0; i < all->count; i++)
        if (all->types[i] == QS_XLA_STRING && all->names[i]->length == strlen(name) &&
            memcmp(all->names[i]->data, name, strlen(name)) == 0)
            return all->items[i];
    return NULL;
}

/* Stores each buffer under the role that its letter gives. Fails unless first <= role < end. */
static bool assign_roles(call *self, const qs_xla_buffers *buffers, const qs_xla_string *letters,
                         int first, int end) {
    if (!letters || letters->length != (size_t)buffers->count)
        return false;
    for (size_t i = 0; i < letters->length; i++) {
        const char *letter = memchr(LETTERS + first, letters->data[i], (size_t)(end - first));
        const qs_xla_buffer *buffer = buffers->items[i];
        if (!letter || buffers->types[i] != QS_XLA_BUFFER || buffer->rank < 1)
            return false;
        self->buffers[letter - LETTERS] = buffer;
    }
    return true;
}

/* Returns a buffer's element type or, if that is complex, the type of its real part. */
static int real_type(const qs_xla_buffer *buffer) {
    if (buffer->type == QS_XLA_C64)
        return QS_XLA_F32;
    return buffer->type == QS_XLA_C128 ? QS_XLA_F64 : buffer->type;
}

static bool read_call(const qs_xla_frame *frame, call *self) {
    *self = (call){.key = attribute(frame, "key")};
    if (frame->stage != QS_XLA_EXECUTE || !self->key ||
        !assign_roles(self, &frame->operands, attribute(frame, "operands"), INPUTS, FIRST_RESULT) ||
        !assign_roles(self, &frame->results, attribute(frame, "results"), FIRST_RESULT, N_ROLES) ||
        !self->buffers[OUTPUTS])
        return false;
    const int type = real_type(self->buffers[OUTPUTS]);
    for (int role = INPUTS; role < N_ROLES; role++) {
        const bool has_bytes = role == OLD_STATES || role == NEW_STATES || role == SCRATCH;
        if (self->buffers[role] && real_type(self->buffers[role]) != (has_bytes ? QS_XLA_U8 : type))
            return false;
    }
    return type == QS_XLA_F32 || type == QS_XLA_F64;
}

static qs_matrix matrix(const call *self, int role) {
    const qs_xla_buffer *buffer = self->buffers[role];
    if (!buffer)
        return (qs_matrix){0};
    const size_t parts = buffer->type == real_type(buffer) ? 1 : 2;
    qs_matrix result = {buffer->data, 1, parts * (size_t)buffer->shape[buffer->rank - 1]};
    for (int64_t axis = 0; axis < buffer->rank - 1; axis++)
        result.rows *= (size_t)buffer->shape[axis];
    return result;
}

static qs_const_matrix read_only(const call *self, int role) {
    const qs_matrix found = matrix(self, role);
    return (qs_const_matrix){found.data, found.rows, found.columns};
}

/* Fails unless the kept states, if the call has any, have as many rows as the outputs. */
static bool find_kept(call *self) {
    const bool filled = self->buffers[OLD_STATES];
    const qs_matrix states = matrix(self, filled ? OLD_STATES : NEW_STATES);
    self->kept =
        (qs_kept_states){.data = states.data, .row_bytes = states.columns, .filled = filled};
    return !states.columns || states.rows == matrix(self, OUTPUTS).rows;
}

static qs_batch batch_of(const call *self) {
    return (qs_batch){
        .precision = real_type(self->buffers[OUTPUTS]) == QS_XLA_F32 ? QS_FLOAT32 : QS_FLOAT64,
        .inputs = read_only(self, INPUTS),
        .weights = read_only(self, WEIGHTS),
        .outputs = matrix(self, OUTPUTS),
        .cotangents = read_only(self, COTANGENTS),
        .input_grads = matrix(self, INPUT_GRADS),
        .weight_grads = matrix(self, WEIGHT_GRADS),
        .flags = QS_ALLOW_NONFINITE_GRADS,
        .kept = self->kept.row_bytes ? &self->kept : NULL,
    };
}

static qs_xla_error *fail(const qs_xla_frame *frame, qs_status status, const char *message) {
    qs_xla_error_request request = {sizeof request, .message = message, .code = QS_XLA_INTERNAL};
    if (status == QS_ERR_ARGUMENT || status == QS_ERR_LIMIT)
        request.code = QS_XLA_INVALID_ARGUMENT;
    else if (status == QS_ERR_MEMORY)
        request.code = QS_XLA_RESOURCE_EXHAUSTED;
    return frame->api->create_error(&request);
}

static qs_xla_error *find_place(const qs_xla_frame *frame, const call *self, qs_cuda_place *place) {
    qs_xla_stream_request stream = {sizeof stream, .context = frame->context};
    qs_xla_gpu_request gpu = {sizeof gpu, .context = frame->context};
    qs_xla_error *error = frame->api->get_stream(&stream);
    if (!error)
        error = frame->api->get_gpu(&gpu);
    const qs_matrix scratch = matrix(self, SCRATCH);
    *place = (qs_cuda_place){.card = (unsigned)gpu.gpu,
                             .stream = stream.stream,
                             .scratch = scratch.data,
                             .scratch_bytes = scratch.rows * scratch.columns};
    return error;
}

/* `place` is NULL for arrays on the host. */
static qs_status run(const call *self, const qs_cuda_place *place, qs_error *err) {
    qs_py_simulator *owner = qs_py_simulator_acquire(self->key->data, self->key->length, err);
    if (!owner)
        return QS_ERR_DEVICE;
    const qs_batch batch = batch_of(self);
    const qs_status status = place ? qs_simulator_run_cuda(owner->simulator, &batch, place, err)
                                   : qs_simulator_run(owner->simulator, &batch, err);
    qs_py_simulator_enforce_budget(owner);
    qs_py_simulator_release(owner);
    return status;
}

static qs_xla_error *handle(const qs_xla_frame *frame, bool on_gpu) {
    if (frame->extensions && frame->extensions->type == QS_XLA_METADATA) {
        /* XLA is asking about the handler, not running it. Declaring no traits keeps the call out
         * of XLA's CUDA graphs, inside which the library could not wait for the GPU. */
        qs_xla_metadata *metadata = frame->extensions->metadata;
        metadata->version =
            (qs_xla_version){sizeof(qs_xla_version), .major = QS_XLA_MAJOR, .minor = QS_XLA_MINOR};
        metadata->traits = 0;
        return NULL;
    }
    call self;
    if (!read_call(frame, &self) || !find_kept(&self))
        return fail(frame, QS_ERR_ARGUMENT, "this call is not one that qshard.jax makes");
    qs_cuda_place place = {0};
    qs_xla_error *error = on_gpu ? find_place(frame, &self, &place) : NULL;
    if (error)
        return error;

    /* XLA makes its threads flush subnormal numbers to zero. Any thread that this call creates
     * would inherit that mode for good, and OpenMP's threads go on to serve other libraries. */
    fenv_t environment;
    (void)fegetenv(&environment);
    (void)fesetenv(FE_DFL_ENV);
    qs_error err;
    const qs_status status = run(&self, on_gpu ? &place : NULL, &err);
    (void)fesetenv(&environment);
    return status == QS_OK ? NULL : fail(frame, status, err.message);
}

static qs_xla_error *handle_on_cpu(const qs_xla_frame *frame) {
    return handle(frame, false);
}

static qs_xla_error *handle_on_cuda(const qs_xla_frame *frame) {
    return handle(frame, true);
}

static PyObject *xla_handler(PyObject *Py_UNUSED(module), PyObject *args) {
    int on_gpu = 0;
    if (!PyArg_ParseTuple(args, "p", &on_gpu))
        return NULL;
    const union {
        qs_xla_error *(*function)(const qs_xla_frame *frame);
        void *address;
    } handler = {on_gpu ? handle_on_cuda : handle_on_cpu};
    return PyCapsule_New(handler.address, NULL, NULL);
}

PyMethodDef qs_py_xla_functions[] = {
    {"xla_handler", xla_handler, METH_VARARGS, NULL},
    {0},
};
