#include "cl/api.h"

#include "base/error.h"

qs_opencl_api qs_opencl;

#define SYMBOL(function) QS_LIBRARY_SYMBOL(qs_opencl_api, function)
static const qs_library_symbol symbols[] = {QS_OPENCL_FUNCTIONS(SYMBOL)};

static const qs_library loader = {
    .file = "libOpenCL.so.1",
    .title = "the OpenCL loader",
    .source = "the package ocl-icd-libopencl1 on Debian and Ubuntu",
    .symbols = symbols,
    .n_symbols = sizeof symbols / sizeof *symbols,
};

qs_status qs_opencl_load(qs_error *err) {
    return qs_library_load(&loader, &qs_opencl, err);
}

#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code

/* OpenCL has no function that names an error code. This list has the codes that the backend's calls
 * can return. */
static const char *error_name(cl_int code) {
    switch (code) {
        NAME(CL_DEVICE_NOT_FOUND);
        NAME(CL_DEVICE_NOT_AVAILABLE);
        NAME(CL_COMPILER_NOT_AVAILABLE);
        NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAME(CL_OUT_OF_RESOURCES);
        NAME(CL_OUT_OF_HOST_MEMORY);
        NAME(CL_BUILD_PROGRAM_FAILURE);
        NAME(CL_MAP_FAILURE);
        NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAME(CL_INVALID_VALUE);
        NAME(CL_INVALID_DEVICE_TYPE);
        NAME(CL_INVALID_PLATFORM);
        NAME(CL_INVALID_DEVICE);
        NAME(CL_INVALID_CONTEXT);
        NAME(CL_INVALID_QUEUE_PROPERTIES);
        NAME(CL_INVALID_COMMAND_QUEUE);
        NAME(CL_INVALID_HOST_PTR);
        NAME(CL_INVALID_MEM_OBJECT);
        NAME(CL_INVALID_BINARY);
        NAME(CL_INVALID_BUILD_OPTIONS);
        NAME(CL_INVALID_PROGRAM);
        NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        NAME(CL_INVALID_KERNEL_NAME);
        NAME(CL_INVALID_KERNEL_DEFINITION);
        NAME(CL_INVALID_KERNEL);
        NAME(CL_INVALID_ARG_INDEX);
        NAME(CL_INVALID_ARG_VALUE);
        NAME(CL_INVALID_ARG_SIZE);
        NAME(CL_INVALID_KERNEL_ARGS);
        NAME(CL_INVALID_WORK_DIMENSION);
        NAME(CL_INVALID_WORK_GROUP_SIZE);
        NAME(CL_INVALID_WORK_ITEM_SIZE);
        NAME(CL_INVALID_GLOBAL_OFFSET);
        NAME(CL_INVALID_EVENT_WAIT_LIST);
        NAME(CL_INVALID_EVENT);
        NAME(CL_INVALID_OPERATION);
        NAME(CL_INVALID_BUFFER_SIZE);
        NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        NAME(CL_INVALID_PROPERTY);
    default:
        return "an error of the driver's own";
    }
}

qs_status qs_opencl_check(cl_int code, const char *function, qs_error *err) {
    if (code == CL_SUCCESS)
        return QS_OK;
    /* CL_OUT_OF_RESOURCES does not count as a lack of memory, because drivers also return it for a
     * kernel that has faulted. */
    const bool no_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                           code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE;
    return qs_fail(err, no_memory ? QS_ERR_MEMORY : QS_ERR_DEVICE, "%s failed with %s (%d)",
                   function, error_name(code), code);
}
