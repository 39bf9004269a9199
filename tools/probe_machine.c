/* Describes this machine to cmake/Native.cmake, as a CMake list.
 *
 * The first item is the processor's best instruction set. If NVIDIA's driver is installed, "cuda"
 * follows, and then the architecture of each GPU that the driver shows: "avx512;cuda;90;86". */
#include "../cpu/processor.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* These are CUdevice_attribute's values. The probe must build without cuda.h. */
enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

static const char *best_isa(void) {
#ifdef __x86_64__
    if (qs_cpu_has_avx2())
        return qs_cpu_has_avx512() ? "avx512" : "avx2";
#endif
    return "baseline";
}

static void print_architectures(void *driver) {
    int (*init)(unsigned flags) = NULL;
    int (*get_device)(int *device, int ordinal) = NULL;
    int (*get_attribute)(int *value, int attribute, int device) = NULL;
    *(void **)&init = dlsym(driver, "cuInit");
    *(void **)&get_device = dlsym(driver, "cuDeviceGet");
    *(void **)&get_attribute = dlsym(driver, "cuDeviceGetAttribute");
    if (!init || !get_device || !get_attribute || init(0) != 0)
        return;
    int device = 0;
    for (int ordinal = 0; get_device(&device, ordinal) == 0; ordinal++) {
        int major = 0;
        int minor = 0;
        if (get_attribute(&major, CAPABILITY_MAJOR, device) == 0 &&
            get_attribute(&minor, CAPABILITY_MINOR, device) == 0)
            printf(";%d", 10 * major + minor);
    }
}

int main(void) {
    printf("%s", best_isa());
    /* A GPU that is hidden during the build may still be wanted later. */
    (void)unsetenv("CUDA_VISIBLE_DEVICES");
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (driver) {
        printf(";cuda");
        print_architectures(driver);
    }
    return 0;
}
