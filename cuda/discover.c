#include "cuda/discover.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

_Static_assert(QS_CUDA_GROUP_BITS >= QS_GPU_MIN_GROUP_BITS &&
                   QS_CUDA_GROUP_BITS <= QS_GPU_MAX_GROUP_BITS,
               "the kernels are built for a group size that the pipeline does not take");

static qs_cuda_device found[QS_MAX_DEVICES];

const qs_cuda_device *qs_cuda_device_of(const qs_device *device) {
    return &found[device->index];
}

/* A driver can run code from any toolkit of its own major version or an earlier one. */
static qs_status check_driver_version(qs_error *err) {
    int version = 0;
    QS_TRY(QS_CUDA_CALL(err, cuDriverGetVersion, &version));
    if (version / 1000 < CUDA_VERSION / 1000)
        return qs_fail(err, QS_ERR_DEVICE,
                       "the CUDA driver is too old: it supports CUDA %d.%d, and the kernels were "
                       "built with CUDA %d; update NVIDIA's GPU driver, or rebuild qshard with an "
                       "older toolkit",
                       version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    return QS_OK;
}

static qs_status check_architecture(int architecture, const char *description, qs_error *err) {
    if (architecture >= QS_CUDA_LOWEST_ARCHITECTURE)
        return QS_OK;
    if (architecture >= QS_CUDA_OLDEST_BUILDABLE)
        return qs_fail(err, QS_ERR_DEVICE,
                       "%s is too old for the kernels, which were built for sm_%d and later; use "
                       "\"opencl\", or add %d to QSHARD_CUDA_ARCHITECTURES and rebuild qshard",
                       description, QS_CUDA_LOWEST_ARCHITECTURE, architecture);
    return qs_fail(err, QS_ERR_DEVICE,
                   "%s is too old for CUDA %d, which builds kernels only for sm_%d and later; use "
                   "\"opencl\"",
                   description, CUDA_VERSION / 1000, QS_CUDA_OLDEST_BUILDABLE);
}

qs_status qs_cuda_check_architecture(const qs_device *device, qs_error *err) {
    return check_architecture(found[device->index].architecture, device->info.description, err);
}

static qs_status describe(int ordinal, qs_device *device, qs_error *err) {
    CUdevice id = 0;
    char name[200] = "";
    size_t memory = 0;
    CUuuid uuid;
    int major = 0;
    int minor = 0;
    int units = 0;
    int mode = 0;
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGet, &id, ordinal));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetName, name, (int)sizeof name - 1, id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceTotalMem, &memory, id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetUuid_v2, &uuid, id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetAttribute, &major,
                        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetAttribute, &minor,
                        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetAttribute, &units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                        id));
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetAttribute, &mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, id));

    const int architecture = 10 * major + minor;
    (void)snprintf(device->info.description, sizeof device->info.description, "%s (sm_%d)", name,
                   architecture);
    device->info.memory = memory;
    device->info.float64 = true;
    device->units = (unsigned)units;
    memcpy(device->uuid, uuid.bytes, sizeof device->uuid);
    found[ordinal] = (qs_cuda_device){
        .id = id,
        .architecture = architecture,
        .exclusive = mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS,
        .limits = {.group_bits = QS_CUDA_GROUP_BITS,
                   .compute_units = (unsigned)units,
                   .max_allocation = memory,
                   .tensor_cores = qs_gpu_has_fast_tensor_cores((unsigned)major, (unsigned)minor)},
    };
    return QS_OK;
}

qs_status qs_cuda_discover(qs_device *devices, unsigned *count, qs_error *err) {
    *count = 0;
    QS_TRY(qs_cuda_load(err));
    QS_TRY(QS_CUDA_CALL(err, cuInit, 0));
    QS_TRY(check_driver_version(err));

    int n_gpus = 0;
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetCount, &n_gpus));
    if (n_gpus == 0)
        return qs_cuda_check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount", err);
    if (n_gpus > QS_MAX_DEVICES)
        n_gpus = QS_MAX_DEVICES;

    int newest = 0;
    for (int i = 0; i < n_gpus; i++) {
        QS_TRY(describe(i, &devices[i], err));
        newest = found[i].architecture > found[newest].architecture ? i : newest;
    }
    /* If every GPU is too old, discovery fails here and not at the first load of a module. That
     * lets the device list "all" reach those GPUs through OpenCL. */
    QS_TRY(check_architecture(found[newest].architecture, devices[newest].info.description, err));
    *count = (unsigned)n_gpus;
    return QS_OK;
}
