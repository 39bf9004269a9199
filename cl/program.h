/* Builds one module of the embedded kernel source for a device, or loads it from the cache on disk.
 * "Program" here means OpenCL's cl_program, not a compiled circuit. */
#ifndef QS_CL_PROGRAM_H
#define QS_CL_PROGRAM_H

#include "cl/discover.h"

/* A device has a program for each module and size of work-group. */
enum { QS_OPENCL_PROGRAMS = QS_GPU_MODULES * QS_GPU_GROUP_SIZES };

static inline unsigned qs_opencl_program_index(qs_gpu_module module) {
    return (module.group_bits - QS_GPU_MIN_GROUP_BITS) * QS_GPU_MODULES +
           qs_gpu_module_index(module);
}

/* A failed build leaves the beginning of the compiler's log in `err`. QS_ERR_LIMIT means that the
 * device cannot run the kernels in work-groups of this size, and that a smaller size may work. */
qs_status qs_opencl_program_build(const qs_opencl_device *device, cl_context context,
                                  qs_gpu_module module, cl_program *out, qs_error *err);

/* Both functions leave `kernels` either with every kernel of the module or all NULL. */
qs_status qs_opencl_kernels_create(cl_program program, qs_gpu_module module,
                                   cl_kernel kernels[QS_GPU_KERNELS], qs_error *err);
void qs_opencl_kernels_release(cl_kernel kernels[QS_GPU_KERNELS]);

#endif
