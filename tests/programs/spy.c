/* Stands between a program and the library, through the linker's --wrap, so that tests can see
 * what the program asks for and give it answers that a sound machine never would.
 *
 *   SPY_RECORD=FILE       writes the first batch there after it has run, an array to a line
 *   SPY_SPOIL=ARRAY       adds SPY_AMOUNT to that array's last element, on every call but the first
 *   SPY_DESCRIPTION=TEXT  describes every device so
 *   SPY_FAIL_AFTER=N      adds a device that gave up to the report of each call after the Nth
 *   SPY_OPTIONS=1         prints each simulator's max_memory on standard error */
#include <qshard.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef qs_status run_function(qs_simulator *simulator, const qs_batch *batch, qs_error *err);
typedef qs_status devices_function(const char *backend, qs_device_info *devices, size_t capacity,
                                   size_t *count, qs_error *err);
typedef qs_status create_function(const qs_circuit *circuit, const qs_options *options,
                                  qs_simulator **out, qs_error *err);
typedef size_t report_function(qs_simulator *simulator, qs_shard *shards, size_t capacity);

create_function real_create __asm__("__real_qs_simulator_create");
create_function spied_create __asm__("__wrap_qs_simulator_create");
report_function real_report __asm__("__real_qs_simulator_report");
report_function spied_report __asm__("__wrap_qs_simulator_report");
run_function real_run __asm__("__real_qs_simulator_run");
run_function spied_run __asm__("__wrap_qs_simulator_run");
devices_function real_devices __asm__("__real_qs_backend_devices");
devices_function spied_devices __asm__("__wrap_qs_backend_devices");

static size_t calls;

static void record_array(FILE *file, qs_precision precision, const char *name, const void *data,
                         size_t count) {
    fputs(name, file);
    for (size_t i = 0; i < count; i++)
        fprintf(file, " %.17g",
                precision == QS_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i]);
    fputc('\n', file);
}

static void record(const qs_batch *batch) {
    const char *path = getenv("SPY_RECORD");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return;
#define RECORD(array)                                                                              \
    record_array(file, batch->precision, #array, batch->array.data,                                \
                 batch->array.rows * batch->array.columns)
    RECORD(inputs);
    RECORD(weights);
    RECORD(cotangents);
    RECORD(outputs);
    RECORD(input_grads);
    RECORD(weight_grads);
    fclose(file);
}

static void spoil(qs_precision precision, const char *name, const qs_matrix *array) {
    const char *chosen = getenv("SPY_SPOIL"), *amount = getenv("SPY_AMOUNT");
    if (!chosen || !amount || strcmp(chosen, name) != 0)
        return;
    size_t last = array->rows * array->columns - 1;
    if (precision == QS_FLOAT32)
        ((float *)array->data)[last] += strtof(amount, NULL);
    else
        ((double *)array->data)[last] += strtod(amount, NULL);
}

qs_status spied_run(qs_simulator *simulator, const qs_batch *batch, qs_error *err) {
    qs_status status = real_run(simulator, batch, err);
    if (calls++ == 0) {
        record(batch);
    } else {
        spoil(batch->precision, "outputs", &batch->outputs);
        spoil(batch->precision, "input_grads", &batch->input_grads);
        spoil(batch->precision, "weight_grads", &batch->weight_grads);
    }
    return status;
}

qs_status spied_create(const qs_circuit *circuit, const qs_options *options, qs_simulator **out,
                       qs_error *err) {
    if (getenv("SPY_OPTIONS"))
        fprintf(stderr, "max_memory %zu\n", options->max_memory);
    return real_create(circuit, options, out, err);
}

size_t spied_report(qs_simulator *simulator, qs_shard *shards, size_t capacity) {
    size_t count = real_report(simulator, shards, capacity);
    const char *sound_calls = getenv("SPY_FAIL_AFTER");
    if (!sound_calls || calls <= strtoull(sound_calls, NULL, 10))
        return count;
    if (count < capacity)
        shards[count] = (qs_shard){.device = "abacus:0", .failure = "a bead is stuck"};
    return count + 1;
}

qs_status spied_devices(const char *backend, qs_device_info *devices, size_t capacity,
                        size_t *count, qs_error *err) {
    qs_status status = real_devices(backend, devices, capacity, count, err);
    const char *description = getenv("SPY_DESCRIPTION");
    for (size_t i = 0; description && i < *count && i < capacity; i++)
        snprintf(devices[i].description, sizeof devices[i].description, "%s", description);
    return status;
}
