#include "cl/discover.h"

#include "base/error.h"
#include "cl/cache.h"

#include <stdio.h>
#include <string.h>

#ifndef CL_DEVICE_UUID_KHR
#define CL_DEVICE_UUID_KHR 0x106A
#endif

enum { MAX_PLATFORMS = 32, MAX_DIMENSIONS = 16, TEXT_SIZE = 1024 };

/* The compute units that Intel's GPUs report have 8 lanes, and NVIDIA's have 128. So INTEL_UNITS of
 * Intel's count as one. INTEL is the vendor ID. */
enum { INTEL = 0x8086, INTEL_UNITS = 16 };

static qs_opencl_device found[QS_MAX_DEVICES];

const qs_opencl_device *qs_opencl_device_of(const qs_device *device) {
    return &found[device->index];
}

/* These macros read a property into a variable or an array. They need `err` in scope. */
#define ASK_DEVICE(id, property, answer)                                                           \
    QS_OPENCL_CALL(err, clGetDeviceInfo, id, property, sizeof(answer), &(answer), NULL)
#define ASK_PLATFORM(id, property, answer)                                                         \
    QS_OPENCL_CALL(err, clGetPlatformInfo, id, property, sizeof(answer), &(answer), NULL)

static qs_status check_compiler(cl_device_id id, qs_error *err) {
    cl_bool available = CL_FALSE;
    cl_bool has_compiler = CL_FALSE;
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_AVAILABLE, available));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler));
    if (!available)
        return qs_fail(err, QS_ERR_DEVICE, "its driver says that it is not available");
    if (!has_compiler)
        return qs_fail(err, QS_ERR_DEVICE, "its driver has no compiler");

    /* The standard fixes the form "OpenCL C <major>.<minor> ...", so versions sort as text. */
    char version[TEXT_SIZE];
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_OPENCL_C_VERSION, version));
    if (strcmp(version, "OpenCL C 1.2") < 0)
        return qs_fail(err, QS_ERR_DEVICE, "it has %s; the kernels need OpenCL C 1.2", version);
    return QS_OK;
}

static qs_status read_limits(cl_device_id id, cl_device_type type, qs_gpu_limits *limits,
                             qs_error *err) {
    size_t group_size = 0;
    size_t extents[MAX_DIMENSIONS] = {0};
    cl_ulong local_bytes = 0;
    cl_uint vendor = 0;
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, group_size));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, extents));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_LOCAL_MEM_SIZE, local_bytes));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_MAX_COMPUTE_UNITS, limits->compute_units));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, limits->max_allocation));
    QS_TRY(ASK_DEVICE(id, CL_DEVICE_VENDOR_ID, vendor));
    if (vendor == INTEL && type & CL_DEVICE_TYPE_GPU)
        limits->compute_units = (unsigned)qs_divide_up(limits->compute_units, INTEL_UNITS);
    if (extents[0] < group_size)
        group_size = extents[0];

    for (unsigned bits = QS_GPU_MAX_GROUP_BITS; bits >= QS_GPU_MIN_GROUP_BITS; bits--) {
        const size_t work_items = (size_t)1 << bits;
        if (work_items <= group_size && work_items * QS_GPU_LOCAL_BYTES_PER_ITEM <= local_bytes) {
            limits->group_bits = bits;
            return QS_OK;
        }
    }
    return qs_fail(err, QS_ERR_DEVICE,
                   "its work-groups have %zu work-items and %zu bytes of local memory; the kernels "
                   "need %d and %d",
                   group_size, (size_t)local_bytes, 1 << QS_GPU_MIN_GROUP_BITS,
                   QS_GPU_LOCAL_BYTES_PER_ITEM << QS_GPU_MIN_GROUP_BITS);
}

static qs_status read_names(qs_opencl_device *details, qs_device_info *info, qs_error *err) {
    char name[TEXT_SIZE];
    char driver_version[TEXT_SIZE];
    char platform[TEXT_SIZE];
    char platform_version[TEXT_SIZE];
    QS_TRY(ASK_DEVICE(details->id, CL_DEVICE_NAME, name));
    QS_TRY(ASK_DEVICE(details->id, CL_DRIVER_VERSION, driver_version));
    QS_TRY(ASK_PLATFORM(details->platform, CL_PLATFORM_NAME, platform));
    QS_TRY(ASK_PLATFORM(details->platform, CL_PLATFORM_VERSION, platform_version));

    (void)snprintf(info->description, sizeof info->description, "%.160s (%.90s)", name, platform);
    details->is_nvidia = strcmp(platform, "NVIDIA CUDA") == 0;
    details->is_pocl = strcmp(platform, "Portable Computing Language") == 0;
    const char *const parts[] = {name, driver_version, platform, platform_version};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        details->cache_key = qs_opencl_cache_key(details->cache_key, parts[i]);
    return QS_OK;
}

/* Reads a property that belongs to an extension. The answer is all zero on a device without that
 * extension. */
static void ask_optional(cl_device_id id, cl_device_info property, void *answer, size_t size) {
    if (qs_opencl.clGetDeviceInfo(id, property, size, answer, NULL) != CL_SUCCESS)
        memset(answer, 0, size);
}

/* Fills in both descriptions of a device, or fails if the device cannot run the kernels. */
static qs_status describe(qs_opencl_device *details, qs_device *device, qs_error *err) {
    QS_TRY(read_names(details, &device->info, err));
    QS_TRY(check_compiler(details->id, err));

    cl_device_type type = 0;
    QS_TRY(ASK_DEVICE(details->id, CL_DEVICE_TYPE, type));
    QS_TRY(read_limits(details->id, type, &details->limits, err));
    QS_TRY(ASK_DEVICE(details->id, CL_DEVICE_GLOBAL_MEM_SIZE, device->info.memory));
    device->units = details->limits.compute_units;
    /* An accelerator counts as the host, because the common one, Intel's FPGA emulator, runs on the
     * host's cores. */
    device->is_host = type & CL_DEVICE_TYPE_CPU || !(type & CL_DEVICE_TYPE_GPU);

    cl_device_fp_config float64 = 0;
    ask_optional(details->id, CL_DEVICE_DOUBLE_FP_CONFIG, &float64, sizeof float64);
    device->info.float64 = float64 != 0;
    ask_optional(details->id, CL_DEVICE_UUID_KHR, device->uuid, sizeof device->uuid);
    cl_uint major = 0, minor = 0;
    if (details->is_nvidia) {
        ask_optional(details->id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, &major, sizeof major);
        ask_optional(details->id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, &minor, sizeof minor);
    }
    details->limits.tensor_cores = qs_gpu_has_fast_tensor_cores(major, minor);
    return QS_OK;
}

/* Appends the platform's usable devices to `devices`. If the platform has none, or a device is left
 * out, `reason` says why. Neither is a failure, because one broken driver must not hide the
 * others. */
static void add_devices(cl_platform_id platform, qs_device *devices, unsigned *count,
                        qs_error *reason) {
    cl_device_id ids[QS_MAX_DEVICES];
    cl_uint n_ids = 0;
    if (QS_OPENCL_CALL(reason, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, QS_MAX_DEVICES, ids,
                       &n_ids) != QS_OK ||
        n_ids == 0) {
        char name[TEXT_SIZE] = "a platform";
        (void)qs_opencl.clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
        qs_error_prefix(reason, name);
        return;
    }
    for (cl_uint i = 0; i < n_ids && i < QS_MAX_DEVICES && *count < QS_MAX_DEVICES; i++) {
        qs_opencl_device details = {.platform = platform, .id = ids[i]};
        qs_device device = {.info.description = "a device"};
        if (describe(&details, &device, reason) == QS_OK) {
            found[*count] = details;
            devices[(*count)++] = device;
        } else {
            qs_error_prefix(reason, device.info.description);
        }
    }
}

#define DRIVER_ADVICE                                                                              \
    "install the OpenCL driver of the GPU's maker or, for the CPU, PoCL (the package "             \
    "pocl-opencl-icd on Debian and Ubuntu)"

qs_status qs_opencl_discover(qs_device *devices, unsigned *count, qs_error *err) {
    *count = 0;
    QS_TRY(qs_opencl_load(err));

    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint n_platforms = 0;
    const cl_int code = qs_opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &n_platforms);
    if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && n_platforms == 0))
        return qs_fail(
            err, QS_ERR_DEVICE,
            "the OpenCL loader found no platform: no .icd file in /etc/OpenCL/vendors, "
            "or in OCL_ICD_VENDORS if that is set, names a working driver; " DRIVER_ADVICE);
    QS_TRY(qs_opencl_check(code, "clGetPlatformIDs", err));

    qs_error reasons = {""};
    for (cl_uint i = 0; i < n_platforms && i < MAX_PLATFORMS; i++) {
        qs_error reason = {"it lists no device"};
        add_devices(platforms[i], devices, count, &reason);
        const qs_error earlier = reasons;
        qs_error_set(&reasons, "%s%s%s", earlier.message, i ? "; " : "", reason.message);
    }
    if (*count == 0)
        return qs_fail(err, QS_ERR_DEVICE,
                       "no OpenCL platform has a usable device (%s); " DRIVER_ADVICE,
                       reasons.message);
    return QS_OK;
}
