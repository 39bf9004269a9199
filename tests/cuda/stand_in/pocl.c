#include "cuda/stand_in/pocl.h"

#include "cuda/stand_in/entry.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const variant variants[N_VARIANTS] = {
    {FATBIN_FOLDER "/float32_register_bits2.fatbin", false, 2, false, false, false, .real = false},
    {FATBIN_FOLDER "/float32_register_bits4.fatbin", false, 4, false, false, false, .real = false},
    {FATBIN_FOLDER "/float32_stored.fatbin", false, 4, true, false, false, .real = false},
    {FATBIN_FOLDER "/float32_wide.fatbin", false, 4, true, true, false, .real = false},
    {FATBIN_FOLDER "/float32_stored_dense.fatbin", false, 4, true, false, true, .real = false},
    {FATBIN_FOLDER "/float32_wide_dense.fatbin", false, 4, true, true, true, .real = false},
    {FATBIN_FOLDER "/float64_register_bits2.fatbin", true, 2, false, false, false, .real = false},
    {FATBIN_FOLDER "/float64_register_bits4.fatbin", true, 4, false, false, false, .real = false},
    {FATBIN_FOLDER "/float64_stored.fatbin", true, 4, true, false, false, .real = false},
    {FATBIN_FOLDER "/float64_wide.fatbin", true, 4, true, true, false, .real = false},
    {FATBIN_FOLDER "/float64_stored_dense.fatbin", true, 4, true, false, true, .real = false},
    {FATBIN_FOLDER "/float64_wide_dense.fatbin", true, 4, true, true, true, .real = false},
    {FATBIN_FOLDER "/float32_real.fatbin", false, 4, false, false, false, .real = true},
    {FATBIN_FOLDER "/float32_wide_real.fatbin", false, 4, true, true, false, .real = true},
    {FATBIN_FOLDER "/float32_shortcuts.fatbin", .float64 = false},
    {FATBIN_FOLDER "/float64_shortcuts.fatbin", .float64 = true},
    {FATBIN_FOLDER "/float32_mixed.fatbin", false, 4, .stored = true, .real = true, .mixed = true},
    {FATBIN_FOLDER "/float64_mixed.fatbin", true, 4, .stored = true, .real = true, .mixed = true},
    {FATBIN_FOLDER "/tangent.fatbin", .float64 = true, .tangent = true},
};

#define FUNCTIONS(X)                                                                               \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetDeviceIDs)                                                                              \
    X(clCreateContext)                                                                             \
    X(clCreateCommandQueue)                                                                        \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clCreateKernel)                                                                              \
    X(clReleaseKernel)                                                                             \
    X(clCreateBuffer)                                                                              \
    X(clReleaseMemObject)                                                                          \
    X(clSetKernelArg)                                                                              \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clFinish)

#define MEMBER(function) __typeof__(function) *(function);
static struct { FUNCTIONS(MEMBER) } cl;

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program programs[N_VARIANTS];

#define NEEDS_POCL                                                                                 \
    "it needs PoCL (the package pocl-opencl-icd on Debian and Ubuntu); to leave its tests out, "   \
    "run ctest -LE stand-in"

static void check(cl_int code, const char *what) {
    if (code != CL_SUCCESS)
        give_up("PoCL gave the error %d for %s", code, what);
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    const long end = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (end < 0 || fseek(file, 0, SEEK_SET) != 0)
        give_up("it cannot read %s", path);
    char *bytes = resize(NULL, (size_t)end + 1);
    *size = fread(bytes, 1, (size_t)end, file);
    bytes[*size] = '\0';
    (void)fclose(file);
    return bytes;
}

static void load(void *library, const char *name, void *member) {
    const void *address = library ? dlsym(library, name) : NULL;
    if (!address)
        give_up(NEEDS_POCL);
    memcpy(member, (const void *)&address, sizeof address);
}

static cl_platform_id find_platform(void) {
    enum { MAX_PLATFORMS = 16 };
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        char name[256] = "";
        (void)cl.clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
        if (strcmp(name, "Portable Computing Language") == 0)
            return platforms[i];
    }
    give_up(NEEDS_POCL);
}

static void open_pocl(void) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
#define LOAD(function) load(library, #function, (void *)&cl.function);
    FUNCTIONS(LOAD)
    cl_int code = cl.clGetDeviceIDs(find_platform(), CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    check(code, "its device");
    context = cl.clCreateContext(NULL, 1, &device, NULL, NULL, &code);
    check(code, "a context");
    queue = cl.clCreateCommandQueue(context, device, 0, &code);
    check(code, "a queue");
}

static cl_program build(const variant *how) {
    /* PoCL can abort if one kernel runs twice at once. STAND_IN makes these differ from those that
     * the library's OpenCL backend may be running meanwhile. */
    char options[256];
    (void)snprintf(options, sizeof options,
                   "-cl-std=CL1.2 -cl-mad-enable -w -DQS_DOUBLE=%d -DQS_REGISTER_BITS=%u "
                   "-DQS_GROUP_BITS=%d -DQS_NVIDIA=0 -DQS_STORED=%d -DQS_WIDE=%d -DQS_DENSE=%d "
                   "-DQS_REAL=%d -DSTAND_IN",
                   how->float64, how->register_bits, GROUP_BITS, how->stored, how->wide, how->dense,
                   how->real);
    size_t size = 0;
    const char *file = how->register_bits ? KERNEL_SOURCE : SHORTCUT_SOURCE;
    if (how->mixed || how->tangent)
        file = how->mixed ? MIXED_SOURCE : TANGENT_SOURCE;
    char *source = read_file(file, &size);
    cl_int code = CL_SUCCESS;
    cl_program program =
        cl.clCreateProgramWithSource(context, 1, &(const char *){source}, &size, &code);
    free(source);
    check(code, "a program");
    check(cl.clBuildProgram(program, 1, &device, options, NULL, NULL), options);
    return program;
}

void pocl_run(const launch *job) {
    if (!queue)
        open_pocl();
    if (!programs[job->variant])
        programs[job->variant] = build(&variants[job->variant]);
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = cl.clCreateKernel(programs[job->variant], job->kernel, &code);
    check(code, job->kernel);

    /* PoCL works directly in the memory that it is given, whatever its alignment. */
    cl_mem buffers[N_BUFFERS] = {NULL};
    for (cl_uint i = 0; i < N_BUFFERS; i++) {
        if (job->buffers[i].bytes > 0)
            buffers[i] = cl.clCreateBuffer(context, CL_MEM_USE_HOST_PTR, job->buffers[i].bytes,
                                           job->buffers[i].data, &code);
        check(code, "a buffer");
        check(cl.clSetKernelArg(kernel, i, sizeof(cl_mem), (const void *)&buffers[i]), job->kernel);
    }
    check(cl.clSetKernelArg(kernel, N_BUFFERS, job->argument_bytes, job->arguments), job->kernel);

    const size_t group = 1U << GROUP_BITS, items = job->groups * group;
    check(cl.clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL),
          job->kernel);
    check(cl.clFinish(queue), job->kernel);
    for (unsigned i = 0; i < N_BUFFERS; i++)
        if (buffers[i])
            check(cl.clReleaseMemObject(buffers[i]), "a buffer");
    check(cl.clReleaseKernel(kernel), job->kernel);
}
