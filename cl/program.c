#include "cl/program.h"

#include "base/error.h"
#include "cl/cache.h"

#include <stdio.h>
#include <stdlib.h>

/* The joined kernel files, as a string that the build embeds. */
extern const unsigned char qs_opencl_source[];

typedef struct recipe {
    cl_context context;
    cl_device_id device;
    qs_gpu_module module;
    const char *source;
    char options[256];
    uint64_t cache_key;
} recipe;

qs_status qs_opencl_kernels_create(cl_program program, qs_gpu_module module,
                                   cl_kernel kernels[QS_GPU_KERNELS], qs_error *err) {
    for (unsigned i = 0; i < qs_gpu_kernel_count(module); i++) {
        cl_int code = CL_SUCCESS;
        kernels[i] = qs_opencl.clCreateKernel(program, qs_gpu_kernel_names[i], &code);
        const qs_status status = qs_opencl_check(code, "clCreateKernel", err);
        if (status != QS_OK) {
            qs_error_prefix(err, qs_gpu_kernel_names[i]);
            qs_opencl_kernels_release(kernels);
            return status;
        }
    }
    return QS_OK;
}

void qs_opencl_kernels_release(cl_kernel kernels[QS_GPU_KERNELS]) {
    for (unsigned i = 0; i < QS_GPU_KERNELS; i++) {
        if (kernels[i])
            (void)qs_opencl.clReleaseKernel(kernels[i]);
        kernels[i] = NULL;
    }
}

static void append_log(const recipe *how, cl_program program, qs_error *err) {
    size_t size = 0;
    if (!err || qs_opencl.clGetProgramBuildInfo(program, how->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                                                &size) != CL_SUCCESS)
        return;
    char *log = calloc(size + 1, 1);
    if (log && qs_opencl.clGetProgramBuildInfo(program, how->device, CL_PROGRAM_BUILD_LOG, size,
                                               log, NULL) == CL_SUCCESS) {
        const qs_error failure = *err;
        qs_error_set(err, "%s:\n%s", failure.message, log);
    }
    free(log);
}

/* A kernel's registers may allow it fewer items than the device's most. */
static qs_status check_groups(const recipe *how, cl_program program, qs_error *err) {
    const size_t group_size = (size_t)1 << how->module.group_bits;
    const bool can_shrink = how->module.group_bits > QS_GPU_MIN_GROUP_BITS;
    cl_kernel kernels[QS_GPU_KERNELS] = {NULL};
    qs_status status = qs_opencl_kernels_create(program, how->module, kernels, err);
    for (unsigned i = 0; status == QS_OK && i < qs_gpu_kernel_count(how->module); i++) {
        size_t most = 0;
        status = QS_OPENCL_CALL(err, clGetKernelWorkGroupInfo, kernels[i], how->device,
                                CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
        if (status == QS_OK && most < group_size)
            status = qs_fail(
                err, can_shrink ? QS_ERR_LIMIT : QS_ERR_DEVICE,
                "its driver allows the kernel %s only %zu items in a work-group, and it needs %zu",
                qs_gpu_kernel_names[i], most, group_size);
    }
    qs_opencl_kernels_release(kernels);
    return status;
}

/* Builds the program and checks that every kernel can run. A program from a binary needs this as
 * much as one from source. */
static qs_status finish(const recipe *how, cl_program program, qs_error *err) {
    const qs_status status =
        QS_OPENCL_CALL(err, clBuildProgram, program, 1, &how->device, how->options, NULL, NULL);
    if (status == QS_OK)
        return check_groups(how, program, err);
    append_log(how, program, err);
    return status;
}

/* A program whose work-groups are too large is cached too, so that the next process learns that
 * without compiling it. */
static bool is_compiled(qs_status finished) {
    return finished == QS_OK || finished == QS_ERR_LIMIT;
}

/* Gives the program, and in `finished` what `finish` said of it. Gives NULL if the cache has no
 * sound binary, which a build from source then mends. */
static cl_program load_cached(const recipe *how, qs_status *finished, qs_error *err) {
    size_t size = 0;
    unsigned char *binary = qs_opencl_cache_read(how->cache_key, &size);
    if (!binary)
        return NULL;
    const unsigned char *binaries[] = {binary};
    cl_program program = qs_opencl.clCreateProgramWithBinary(how->context, 1, &how->device, &size,
                                                             binaries, NULL, NULL);
    if (program)
        *finished = finish(how, program, err);
    free(binary);
    if (!program || is_compiled(*finished))
        return program;
    (void)qs_opencl.clReleaseProgram(program);
    return NULL;
}

/* The context has one device, so the program has one binary. */
static void store_cached(const recipe *how, cl_program program) {
    size_t size = 0;
    if (qs_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
            CL_SUCCESS ||
        size == 0)
        return;
    unsigned char *binary = calloc(size, 1);
    if (binary && qs_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary,
                                             (void *)&binary, NULL) == CL_SUCCESS)
        qs_opencl_cache_write(how->cache_key, binary, size);
    free(binary);
}

qs_status qs_opencl_program_build(const qs_opencl_device *device, cl_context context,
                                  qs_gpu_module module, cl_program *out, qs_error *err) {
    recipe how = {.context = context,
                  .device = device->id,
                  .module = module,
                  .source = (const char *)qs_opencl_source};
    /* Without -w, some compilers print their warnings. */
    (void)snprintf(how.options, sizeof how.options,
                   "-cl-std=CL1.2 -cl-mad-enable -w -DQS_DOUBLE=%d -DQS_REGISTER_BITS=%u "
                   "-DQS_GROUP_BITS=%u -DQS_NVIDIA=%d -DQS_STORED=%d -DQS_WIDE=%d%s",
                   module.precision == QS_FLOAT64, module.register_bits, module.group_bits,
                   device->is_nvidia, module.stored, module.wide,
                   device->is_nvidia && module.stored && module.precision == QS_FLOAT32
                       ? " -cl-nv-maxrregcount=128" /* for QS_ADJOINT_ENTRY */
                       : "");
    how.cache_key =
        qs_opencl_cache_key(qs_opencl_cache_key(device->cache_key, how.options), how.source);

    qs_status status = QS_OK;
    cl_program program = load_cached(&how, &status, err);
    if (!program) {
        cl_int code = CL_SUCCESS;
        program = qs_opencl.clCreateProgramWithSource(context, 1, &how.source, NULL, &code);
        QS_TRY(qs_opencl_check(code, "clCreateProgramWithSource", err));
        status = finish(&how, program, err);
        if (is_compiled(status))
            store_cached(&how, program);
    }
    if (status == QS_OK)
        *out = program;
    else
        (void)qs_opencl.clReleaseProgram(program);
    return status;
}
