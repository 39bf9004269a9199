#include "cuda/stand_in/controls.h"

#include "cuda/stand_in/work.h"

static stand_in_counts counts(void) {
    lock_machine();
    stand_in_counts now = machine.counts;
    now.queued = work_count();
    unlock_machine();
    return now;
}

static void recount(void) {
    lock_machine();
    for (int i = 0; i < N_GPUS; i++) {
        const size_t bytes = machine.counts.gpus[i].bytes;
        machine.counts.gpus[i] = (gpu_counts){.bytes = bytes, .peak_bytes = bytes};
    }
    machine.counts.calls = machine.counts.faults = 0;
    machine.epoch++;
    unlock_machine();
}

static void reset(void) {
    lock_machine();
    for (int i = 0; i < N_GPUS; i++)
        (void)work_finish_gpu(i);
    caller.delay = 0;
    for (int i = 0; i < N_GPUS; i++)
        machine.gpus[i] = (gpu){.retained = machine.gpus[i].retained,
                                .was_reset = machine.gpus[i].was_reset,
                                .clock = machine.gpus[i].clock};
    machine.fault.countdown = 0;
    machine.skips_kernels = false;
    machine.counts.violations = 0;
    machine.counts.first_violation[0] = '\0';
    unlock_machine();
    recount();
}

static void set_traits(int gpu_number, gpu_traits traits) {
    lock_machine();
    machine.gpus[gpu_number].traits = traits;
    unlock_machine();
}

static void slow_down(int gpu_number, double seconds_per_row) {
    lock_machine();
    machine.gpus[gpu_number].seconds_per_row = seconds_per_row;
    unlock_machine();
}

static void limit_memory(int gpu_number, size_t bytes) {
    lock_machine();
    machine.gpus[gpu_number].memory_limit = bytes;
    unlock_machine();
}

static void fail_call(int gpu_number, size_t n, fault_kind kind) {
    lock_machine();
    machine.fault.gpu = gpu_number;
    machine.fault.countdown = n;
    machine.fault.kind = kind;
    unlock_machine();
}

static void skip_kernels(void) {
    lock_machine();
    machine.skips_kernels = true;
    unlock_machine();
}

__attribute__((visibility("default"))) const stand_in_controls stand_in_for_cuda = {
    .counts = counts,
    .recount = recount,
    .reset = reset,
    .set_traits = set_traits,
    .slow_down = slow_down,
    .limit_memory = limit_memory,
    .fail_call = fail_call,
    .skip_kernels = skip_kernels,
};
