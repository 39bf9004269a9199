/* The backend on OpenCL devices with other limits and properties than the installed one. The tests
 * imitate them by changing the answers that the real driver gives. */
#include "cl/api.h"
#include "cl/discover.h"
#include "support/call.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

static qs_opencl_api real;
static __typeof__(clGetDeviceInfo) *changed_info; /* NULL leaves the answers as they are */

static cl_int as_intel_gpu(cl_device_id id, cl_device_info property, size_t size, void *answer,
                           size_t *answer_size) {
    const cl_int code = real.clGetDeviceInfo(id, property, size, answer, answer_size);
    if (property == CL_DEVICE_VENDOR_ID)
        *(cl_uint *)answer = 0x8086;
    else if (property == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_GPU;
    else if (property == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)answer = 96;
    return code;
}

static cl_int as_accelerator(cl_device_id id, cl_device_info property, size_t size, void *answer,
                             size_t *answer_size) {
    const cl_int code = real.clGetDeviceInfo(id, property, size, answer, answer_size);
    if (property == CL_DEVICE_TYPE)
        *(cl_device_type *)answer = CL_DEVICE_TYPE_ACCELERATOR;
    return code;
}

static size_t most_items, builds;

static cl_int with_small_groups(cl_kernel kernel, cl_device_id id,
                                cl_kernel_work_group_info property, size_t size, void *answer,
                                size_t *answer_size) {
    const cl_int code =
        real.clGetKernelWorkGroupInfo(kernel, id, property, size, answer, answer_size);
    *(size_t *)answer = most_items;
    return code;
}

static cl_int refusing_large_groups(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                    const size_t *offset, const size_t *items, const size_t *group,
                                    cl_uint n_events, const cl_event *events, cl_event *event) {
    if (*group > most_items)
        return CL_INVALID_WORK_GROUP_SIZE;
    return real.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, n_events,
                                       events, event);
}

static cl_int failing_build(cl_program program, cl_uint n_devices, const cl_device_id *devices,
                            const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                            void *context) {
    (void)program, (void)n_devices, (void)devices, (void)options, (void)notify, (void)context;
    builds++;
    return CL_BUILD_PROGRAM_FAILURE;
}

/* The library remembers the outcome of each build, so every test that calls this must use different
 * modules. */
static qs_simulator *simulator_with_groups_of(size_t items, const model *m) {
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = "opencl:0"}, m);
    most_items = items;
    qs_opencl = real;
    qs_opencl.clGetKernelWorkGroupInfo = with_small_groups;
    qs_opencl.clEnqueueNDRangeKernel = refusing_large_groups;
    return simulator;
}

qs_status real_load(qs_error *err) __asm__("__real_qs_opencl_load");
qs_status wrap_load(qs_error *err) __asm__("__wrap_qs_opencl_load");

qs_status wrap_load(qs_error *err) {
    const qs_status status = real_load(err);
    real = qs_opencl;
    if (changed_info)
        qs_opencl.clGetDeviceInfo = changed_info;
    return status;
}

static qs_device first_device_as(__typeof__(clGetDeviceInfo) *info) {
    static qs_device devices[QS_MAX_DEVICES];
    unsigned count = 0;
    changed_info = info;
    expect_ok(qs_opencl_discover(devices, &count, err));
    changed_info = NULL;
    return devices[0];
}

/* Otherwise "auto" would prefer this GPU to one with ten times its speed. */
TEST(an_integrated_gpu_of_96_units_counts_as_6_multiprocessors) {
    const qs_device device = first_device_as(as_intel_gpu);
    assert_int_equal(device.units, 6);
    assert_false(device.is_host);
}

/* "auto" and "all" leave out a device that counts as the host. */
TEST(an_accelerator_is_not_a_gpu) {
    assert_true(first_device_as(as_accelerator).is_host);
}

/* A work-group of 128 work-items holds 11 wires, so the second circuit has to run tile by tile. */
TEST(a_kernel_that_cannot_fill_the_largest_work_group_gets_a_smaller_one) {
    static const struct {
        unsigned wires;
        size_t rows;
    } cases[] = {{4, 300}, {12, 2}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        model *m = stock_classifier(cases[i].wires, 1);
        sample *s = sample_new(m, (shape){.rows = cases[i].rows, .period = 2}, QS_FLOAT32);
        qs_simulator *simulator = simulator_with_groups_of(192, m);
        double rate = 0;
        check_call(simulator, s, BOTH_GRADS, "smaller groups");
        expect_ok(qs_simulator_ceiling(simulator, QS_FLOAT32, &rate, err));
        assert_true(rate > 0);
        qs_simulator_destroy(simulator);
        sample_free(s);
        model_free(m);
    }
}

TEST(a_kernel_that_cannot_fill_any_work_group_is_named) {
    model *m = stock_classifier(2, 1);
    sample *s = sample_new(m, (shape){.rows = 3}, QS_FLOAT32);
    call *c = call_new(s, NO_GRADS);
    qs_simulator *simulator = simulator_with_groups_of(16, m);
    expect_error(QS_ERR_DEVICE, call_try(c, simulator, err), "qs_evaluate", "16", "32");
    qs_simulator_destroy(simulator);
    call_free(c);
    sample_free(s);
    model_free(m);
}

TEST(a_failed_build_is_not_repeated) {
    model *m = stock_medley(3, MIXED_OUTPUTS);
    sample *s = sample_new(m, (shape){.rows = 3}, QS_FLOAT32);
    call *c = call_new(s, NO_GRADS);
    for (int turn = 0; turn < 2; turn++) {
        qs_simulator *simulator = simulator_with_groups_of(256, m);
        qs_opencl.clBuildProgram = failing_build;
        builds = 0;
        expect_error(QS_ERR_DEVICE, call_try(c, simulator, err), "CL_BUILD_PROGRAM_FAILURE");
        assert_int_equal(builds > 0, turn == 0);
        qs_simulator_destroy(simulator);
    }
    call_free(c);
    sample_free(s);
    model_free(m);
}

int main(void) {
    enum { SKIPPED = 77 };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_integrated_gpu_of_96_units_counts_as_6_multiprocessors),
        cmocka_unit_test(an_accelerator_is_not_a_gpu),
        cmocka_unit_test(a_kernel_that_cannot_fill_the_largest_work_group_gets_a_smaller_one),
        cmocka_unit_test(a_kernel_that_cannot_fill_any_work_group_is_named),
        cmocka_unit_test(a_failed_build_is_not_repeated),
    };
    qs_device devices[QS_MAX_DEVICES];
    unsigned count = 0;
    if (qs_opencl_discover(devices, &count, NULL) != QS_OK)
        return SKIPPED;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
