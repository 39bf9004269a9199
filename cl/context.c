#include "cl/context.h"

#include "base/signals.h"
#include "cl/program.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The outcome of building one program. The struct is all zero until the build has been tried. */
typedef struct build {
    cl_program program;
    qs_status status;
    char *failure; /* the message, if the build failed */
} build;

/* A build takes seconds, so each device has its own lock, and devices can build at the same
 * time. */
typedef struct device_state {
    pthread_mutex_t lock;
    cl_context context;
    build builds[QS_OPENCL_PROGRAMS];
} device_state;

static device_state states[QS_MAX_DEVICES];

static void create_locks(void) {
    for (unsigned i = 0; i < QS_MAX_DEVICES; i++)
        pthread_mutex_init(&states[i].lock, NULL);
}

static device_state *lock_state(const qs_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locks);
    pthread_mutex_lock(&states[device->index].lock);
    return &states[device->index];
}

qs_status qs_opencl_context(const qs_device *device, cl_context *out, qs_error *err) {
    device_state *state = lock_state(device);
    cl_int code = CL_SUCCESS;
    if (!state->context) {
        const qs_opencl_device *own = qs_opencl_device_of(device);
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)own->platform, 0};
        qs_signals signals;
        qs_signals_save(&signals);
        state->context = qs_opencl.clCreateContext(properties, 1, &own->id, NULL, NULL, &code);
        qs_signals_restore(&signals);
    }
    *out = state->context;
    pthread_mutex_unlock(&state->lock);
    return qs_opencl_check(code, "clCreateContext", err);
}

static qs_status try_build(const qs_device *device, cl_context context, qs_gpu_module module,
                           build *self, qs_error *err) {
    qs_error failure;
    qs_signals signals;
    qs_signals_save(&signals);
    self->status = qs_opencl_program_build(qs_opencl_device_of(device), context, module,
                                           &self->program, &failure);
    qs_signals_restore(&signals);
    if (self->status == QS_OK)
        return QS_OK;
    if (self->status != QS_ERR_MEMORY)
        self->failure = strdup(failure.message);
    return qs_fail(err, self->status, "%s", failure.message);
}

qs_status qs_opencl_program(const qs_device *device, qs_gpu_module module, cl_program *out,
                            qs_error *err) {
    device_state *state = lock_state(device);
    build *self = &state->builds[qs_opencl_program_index(module)];
    qs_status status = QS_OK;
    if (self->failure)
        status = qs_fail(err, self->status, "%s", self->failure);
    else if (!self->program)
        status = try_build(device, state->context, module, self, err);
    *out = self->program;
    pthread_mutex_unlock(&state->lock);
    return status;
}
