#include "support/target.h"

#include "support/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static target targets[64];
static size_t n_targets;
static bool searched;

bool device_is_pocl(const qs_device_info *device) {
    return strstr(device->description, "Portable Computing Language") != NULL;
}

bool cpu_has_isa(const char *isa) {
#ifdef __x86_64__
    if (strcmp(isa, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(isa, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
    return strcmp(isa, "baseline") == 0;
}

static void add_target(const qs_device_info *device, const char *isa) {
    expect(n_targets < COUNT(targets), "the suite has no room for %s", device->name);
    target *t = &targets[n_targets++];
    *t = (target){.device = *device, .isa = isa};
    (void)snprintf(t->name, sizeof t->name, isa ? "%.31s (%s)" : "%.31s%s", device->name,
                   isa ? isa : "");
    print_message("[  TARGET  ] %s: %s\n", t->name, device->description);
}

static void add_backend(const char *backend) {
    static const char *const isas[] = {"baseline", "avx2", "avx512"};
    qs_device_info devices[COUNT(targets)];
    size_t count = 0;
    if (qs_backend_devices(backend, devices, COUNT(devices), &count, NULL) != QS_OK)
        return;
    if (strcmp(backend, "cpu") == 0) {
        for (size_t i = 0; i < COUNT(isas); i++)
            if (cpu_has_isa(isas[i]))
                add_target(&devices[0], isas[i]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        add_target(&devices[i], NULL);
}

static void demand_backends(const char *list) {
    for (const char *at = list; at && *at; at += strspn(at, ",")) {
        const int length = (int)strcspn(at, ",");
        char backend[32];
        (void)snprintf(backend, sizeof backend, "%.*s", length, at);
        qs_error err = {""};
        size_t count = 0;
        expect(qs_backend_devices(backend, NULL, 0, &count, &err) == QS_OK,
               "the suite must run on %s, but: %s", backend, err.message);
        at += length;
    }
}

const target *target_first(void) {
    if (!searched) {
        demand_backends("cpu");
        demand_backends(getenv("QSHARD_TEST_BACKENDS"));
        for (size_t i = 0; qs_backend_name(i); i++)
            add_backend(qs_backend_name(i));
        searched = true;
    }
    return targets;
}

const target *target_next(const target *t) {
    return t + 1 < targets + n_targets ? t + 1 : NULL;
}

qs_simulator *simulator_with(const qs_options *options, const model *m) {
    assert_int_equal(unsetenv("QSHARD_CPU_ISA"), 0);
    qs_circuit *circuit = model_circuit(m);
    qs_simulator *simulator = NULL;
    expect_ok(qs_simulator_create(circuit, options, &simulator, err));
    qs_circuit_destroy(circuit);
    return simulator;
}

qs_simulator *simulator_on(const target *t, const model *m) {
    qs_simulator *simulator = simulator_with(&(qs_options){.devices = t->device.name}, m);
    if (t->isa)
        assert_int_equal(setenv("QSHARD_CPU_ISA", t->isa, 1), 0);
    return simulator;
}
