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

/* A driver runs what any toolkit of its own or an earlier major version has built. */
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

/* `architecture` is the compute capability as nvcc writes it: 86 for 8.6. */
static qs_status describe(int ordinal, qs_device *device, int *architecture, qs_error *err) {
    CUdevice id = 0;
    char name[200] = "";
    size_t memory = 0;
    CUuuid uuid;
    int major = 0;
    int minor = 0;
    int units = 0;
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

    *architecture = 10 * major + minor;
    (void)snprintf(device->info.description, sizeof device->info.description, "%s (sm_%d)", name,
                   *architecture);
    device->info.memory = memory;
    device->info.float64 = true;
    device->units = (unsigned)units;
    memcpy(device->uuid, uuid.bytes, sizeof device->uuid);
    found[ordinal] = (qs_cuda_device){
        .id = id,
        .limits = {.group_bits = QS_CUDA_GROUP_BITS,
                   .compute_units = (unsigned)units,
                   .max_allocation = memory},
    };
    return QS_OK;
}

qs_status qs_cuda_discover(qs_device *devices, unsigned *count, qs_error *err) {
    *count = 0;
    QS_TRY(qs_cuda_load(err));
    QS_TRY(QS_CUDA_CALL(err, cuInit, 0));
    QS_TRY(check_driver_version(err));

    int n_cards = 0;
    QS_TRY(QS_CUDA_CALL(err, cuDeviceGetCount, &n_cards));
    if (n_cards == 0)
        return qs_cuda_check(CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount", err);
    if (n_cards > QS_MAX_DEVICES)
        n_cards = QS_MAX_DEVICES;

    bool any_fits = false;
    for (int i = 0; i < n_cards; i++) {
        int architecture = 0;
        QS_TRY(describe(i, &devices[i], &architecture, err));
        any_fits |= architecture >= QS_CUDA_LOWEST_ARCHITECTURE;
    }
    /* Saying so now, and not at the first load, lets "all" reach such cards through OpenCL. */
    if (!any_fits)
        return qs_fail(err, QS_ERR_DEVICE,
                       "the kernels were built for sm_%d and later, and no card is that new: the "
                       "first is %s; add its architecture to QSHARD_CUDA_ARCHITECTURES and rebuild "
                       "qshard with a toolkit that supports it, or use \"opencl\"",
                       QS_CUDA_LOWEST_ARCHITECTURE, devices[0].info.description);
    *count = (unsigned)n_cards;
    return QS_OK;
}
