#include "cl/context.h"

#include "cl/program.h"

#include <pthread.h>

/* A build takes seconds, so each device has a lock of its own and they build at the same time. */
typedef struct shared {
    pthread_mutex_t lock;
    cl_context context;
    cl_program programs[QS_GPU_MODULES];
} shared;

static shared states[QS_MAX_DEVICES];

static void create_locks(void) {
    for (unsigned i = 0; i < QS_MAX_DEVICES; i++)
        pthread_mutex_init(&states[i].lock, NULL);
}

static shared *lock_state(const qs_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locks);
    pthread_mutex_lock(&states[device->index].lock);
    return &states[device->index];
}

qs_status qs_opencl_context(const qs_device *device, cl_context *out, qs_error *err) {
    shared *state = lock_state(device);
    cl_int code = CL_SUCCESS;
    if (!state->context) {
        const qs_opencl_device *own = qs_opencl_device_of(device);
        const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                    (cl_context_properties)own->platform, 0};
        state->context = qs_opencl.clCreateContext(properties, 1, &own->id, NULL, NULL, &code);
    }
    *out = state->context;
    pthread_mutex_unlock(&state->lock);
    return qs_opencl_check(code, "clCreateContext", err);
}

qs_status qs_opencl_program(const qs_device *device, qs_gpu_module module, cl_program *out,
                            qs_error *err) {
    shared *state = lock_state(device);
    cl_program *program = &state->programs[qs_gpu_module_index(module)];
    qs_status status = QS_OK;
    if (!*program)
        status = qs_opencl_program_build(qs_opencl_device_of(device), state->context, module,
                                         program, err);
    *out = *program;
    pthread_mutex_unlock(&state->lock);
    return status;
}
