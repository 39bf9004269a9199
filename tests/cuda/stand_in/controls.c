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
    for (int i = 0; i < N_CARDS; i++) {
        const size_t bytes = machine.counts.cards[i].bytes;
        machine.counts.cards[i] = (card_counts){.bytes = bytes, .peak_bytes = bytes};
    }
    machine.counts.calls = machine.counts.faults = 0;
    machine.epoch++;
    unlock_machine();
}

static void reset(void) {
    lock_machine();
    for (int i = 0; i < N_CARDS; i++)
        (void)work_finish_card(i);
    caller.delay = 0;
    for (int i = 0; i < N_CARDS; i++)
        machine.cards[i] = (card){.retained = machine.cards[i].retained,
                                  .was_reset = machine.cards[i].was_reset,
                                  .clock = machine.cards[i].clock};
    machine.fault.countdown = 0;
    machine.skips_kernels = false;
    machine.counts.violations = 0;
    machine.counts.first_violation[0] = '\0';
    unlock_machine();
    recount();
}

static void set_traits(int card_number, card_traits traits) {
    lock_machine();
    machine.cards[card_number].traits = traits;
    unlock_machine();
}

static void slow_down(int card_number, double seconds_per_row) {
    lock_machine();
    machine.cards[card_number].seconds_per_row = seconds_per_row;
    unlock_machine();
}

static void limit_memory(int card_number, size_t bytes) {
    lock_machine();
    machine.cards[card_number].memory_limit = bytes;
    unlock_machine();
}

static void fail_call(int card_number, size_t n, fault_kind kind) {
    lock_machine();
    machine.fault.card = card_number;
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
