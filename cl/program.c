#include "cl/program.h"

#include "base/error.h"
#include "cl/cache.h"

#include <stdio.h>
#include <stdlib.h>

/* The kernel files, which the build concatenates and embeds as one string for each source. */
extern const unsigned char qs_opencl_source[], qs_opencl_shortcut_source[],
    qs_opencl_mixed_source[];

typedef struct build_request {
    cl_context context;
    cl_device_id device;
    qs_gpu_module module;
    const char *source;
    char options[256];
    uint64_t cache_key;
} build_request;

qs_status qs_opencl_kernels_create(cl_program program, qs_gpu_module module,
                                   cl_kernel kernels[QS_GPU_KERNELS], qs_error *err) {
    for (unsigned i = 0; i < QS_GPU_KERNELS; i++) {
        if (!qs_gpu_has_kernel(module, i))
            continue;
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

static void append_log(const build_request *request, cl_program program, qs_error *err) {
    size_t size = 0;
    if (!err || qs_opencl.clGetProgramBuildInfo(program, request->device, CL_PROGRAM_BUILD_LOG, 0,
                                                NULL, &size) != CL_SUCCESS)
        return;
    char *log = calloc(size + 1, 1);
    if (log && qs_opencl.clGetProgramBuildInfo(program, request->device, CL_PROGRAM_BUILD_LOG, size,
                                               log, NULL) == CL_SUCCESS) {
        const qs_error failure = *err;
        qs_error_set(err, "%s:\n%s", failure.message, log);
    }
    free(log);
}

/* A kernel that needs many registers may be limited to smaller work-groups than the device's
 * largest. */
static qs_status check_work_group_size(const build_request *request, cl_program program,
                                       qs_error *err) {
    const size_t group_size = (size_t)1 << request->module.group_bits;
    const bool can_shrink = request->module.group_bits > QS_GPU_MIN_GROUP_BITS;
    cl_kernel kernels[QS_GPU_KERNELS] = {NULL};
    qs_status status = qs_opencl_kernels_create(program, request->module, kernels, err);
    for (unsigned i = 0; status == QS_OK && i < QS_GPU_KERNELS; i++) {
        if (!kernels[i])
            continue;
        size_t most = 0;
        status = QS_OPENCL_CALL(err, clGetKernelWorkGroupInfo, kernels[i], request->device,
                                CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
        if (status == QS_OK && most < group_size)
            status = qs_fail(err, can_shrink ? QS_ERR_LIMIT : QS_ERR_DEVICE,
                             "its driver allows the kernel %s only %zu work-items in a work-group, "
                             "and it needs %zu",
                             qs_gpu_kernel_names[i], most, group_size);
    }
    qs_opencl_kernels_release(kernels);
    return status;
}

/* Builds the program and checks that every kernel can run. OpenCL requires the build even for a
 * program that was created from a binary. */
static qs_status build_and_check(const build_request *request, cl_program program, qs_error *err) {
    const qs_status status = QS_OPENCL_CALL(err, clBuildProgram, program, 1, &request->device,
                                            request->options, NULL, NULL);
    if (status == QS_OK)
        return check_work_group_size(request, program, err);
    append_log(request, program, err);
    return status;
}

/* Whether build_and_check has produced a binary to cache. A program whose work-groups are too large
 * is cached too, so that the next process finds that out without compiling it. */
static bool is_compiled(qs_status build_status) {
    return build_status == QS_OK || build_status == QS_ERR_LIMIT;
}

/* Returns the cached program, and sets `build_status` to the result of build_and_check. Returns
 * NULL if the cache has no usable binary; the caller then builds from source and stores the
 * result. */
static cl_program load_cached(const build_request *request, qs_status *build_status,
                              qs_error *err) {
    size_t size = 0;
    unsigned char *binary = qs_opencl_cache_read(request->cache_key, &size);
    if (!binary)
        return NULL;
    const unsigned char *binaries[] = {binary};
    cl_program program = qs_opencl.clCreateProgramWithBinary(request->context, 1, &request->device,
                                                             &size, binaries, NULL, NULL);
    if (program)
        *build_status = build_and_check(request, program, err);
    free(binary);
    if (!program || is_compiled(*build_status))
        return program;
    (void)qs_opencl.clReleaseProgram(program);
    return NULL;
}

/* The context has one device, so the program has one binary. */
static void store_cached(const build_request *request, cl_program program) {
    size_t size = 0;
    if (qs_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) !=
            CL_SUCCESS ||
        size == 0)
        return;
    unsigned char *binary = calloc(size, 1);
    if (binary && qs_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary,
                                             (void *)&binary, NULL) == CL_SUCCESS)
        qs_opencl_cache_write(request->cache_key, binary, size);
    free(binary);
}

/* An option for NVIDIA's compiler, which is explained at QS_ADJOINT_ENTRY in the kernel source. */
static const char *register_limit(qs_gpu_module module) {
    if (module.mixed)
        return " -cl-nv-maxrregcount=128";
    if (module.real)
        return " -cl-nv-maxrregcount=64";
    const bool has_many = !module.shortcuts && module.register_bits == QS_GPU_MANY_REGISTER_BITS;
    return has_many && module.precision == QS_FLOAT32 ? " -cl-nv-maxrregcount=128" : "";
}

qs_status qs_opencl_program_build(const qs_opencl_device *device, cl_context context,
                                  qs_gpu_module module, cl_program *out, qs_error *err) {
    build_request request = {.context = context,
                             .device = device->id,
                             .module = module,
                             .source = (const char *)(module.shortcuts ? qs_opencl_shortcut_source
                                                      : module.mixed   ? qs_opencl_mixed_source
                                                                       : qs_opencl_source)};
    /* Without -w, some compilers print their warnings to the user's terminal. */
    (void)snprintf(request.options, sizeof request.options,
                   "-cl-std=CL1.2 -cl-mad-enable -w -DQS_DOUBLE=%d -DQS_REGISTER_BITS=%u "
                   "-DQS_GROUP_BITS=%u -DQS_NVIDIA=%d -DQS_STORED=%d -DQS_WIDE=%d -DQS_DENSE=%d "
                   "-DQS_REAL=%d%s%s",
                   module.precision == QS_FLOAT64, module.register_bits, module.group_bits,
                   device->is_nvidia, module.stored, module.wide, module.dense, module.real,
                   device->is_nvidia ? register_limit(module) : "",
                   module.shortcuts && device->limits.tensor_cores ? " -DQS_TENSOR_CORES=1" : "");
    request.cache_key = qs_opencl_cache_key(qs_opencl_cache_key(device->cache_key, request.options),
                                            request.source);

    qs_status status = QS_OK;
    cl_program program = load_cached(&request, &status, err);
    if (!program) {
        cl_int code = CL_SUCCESS;
        program = qs_opencl.clCreateProgramWithSource(context, 1, &request.source, NULL, &code);
        QS_TRY(qs_opencl_check(code, "clCreateProgramWithSource", err));
        status = build_and_check(&request, program, err);
        if (is_compiled(status))
            store_cached(&request, program);
    }
    if (status == QS_OK)
        *out = program;
    else
        (void)qs_opencl.clReleaseProgram(program);
    return status;
}
