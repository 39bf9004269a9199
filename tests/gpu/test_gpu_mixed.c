/* The ways in which a GPU runs a mixed program: its stages, tiles, checkpoints and linearity.
 * Results cannot show which one a call took, so the linker sends each chunk here. Every call is
 * also compared with the oracle. */
#include "compile/compile.h"
#include "gpu/encode/mixed.h"
#include "gpu/runtime/mixed.h"
#include "support/channel.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/random_model.h"
#include "support/stock.h"
#include "support/target.h"

#include <stdlib.h>

/* What the chunks of a call were like. The sizes are the greatest of any chunk. */
typedef struct sighting {
    size_t chunks, rows, scratch_bytes;
    size_t passes, stops, checkpoints;
    bool tiled, linear, has_head;
} sighting;

static sighting seen;

__typeof__(qs_gpu_launch_mixed) real_launch __asm__("__real_qs_gpu_launch_mixed"), wrap_launch
    __asm__("__wrap_qs_gpu_launch_mixed");

qs_status wrap_launch(const qs_pipeline_slot *slot, const qs_gpu_code *code, const qs_slice *chunk,
                      qs_error *err) {
    const qs_gpu_mixed *mixed = code->mixed;
    seen = (sighting){.chunks = seen.chunks + 1,
                      .rows = qs_max(seen.rows, chunk->rows),
                      .scratch_bytes = qs_max(seen.scratch_bytes, slot->capacities[QS_SCRATCH]),
                      .passes = mixed->whole.passes.count,
                      .stops = mixed->whole.stops.count,
                      .checkpoints = code->checkpoints,
                      .tiled = mixed->team_bits + QS_GPU_MANY_REGISTER_BITS < code->program->n_bits,
                      .linear = code->by_linearity,
                      .has_head = mixed->head.passes.count};
    return real_launch(slot, code, chunk, err);
}

#define FOR_EACH_GPU(t)                                                                            \
    FOR_EACH_TARGET(t)                                                                             \
    if (!(t)->isa)

static void set(const char *name, const char *value) {
    assert_int_equal(setenv(name, value, 1), 0);
}

static int restore_settings(void **state) {
    (void)state;
    return unsetenv("QSHARD_LINEAR") | unsetenv("QSHARD_TILE_BITS");
}

/* Checks one call on a new simulator. */
static sighting watch(const target *t, const sample *s, gradients wanted, size_t cap) {
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = t->device.name, .max_memory = cap}, s->model);
    seen = (sighting){0};
    check_call(simulator, s, wanted, t->name);
    expect(seen.chunks, "%s, %s: no chunk was seen", t->name, s->model->name);
    qs_simulator_destroy(simulator);
    return seen;
}

/* The 32 cells that a warp writes at once must lie in different banks, and so must those it reads.
 */
static void expect_no_conflict(const qs_mixed_stage *stage) {
    for (unsigned half = 0; half < 2; half++) {
        uint32_t banks = 0;
        for (unsigned lane = 0; lane < 32; lane++) {
            const unsigned both = stage->by_item[lane % 16] ^ stage->by_item[16 + lane / 16];
            banks |= 1U << (both >> 16 * half) / sizeof(float) % 32;
        }
        assert_int_equal(banks, UINT32_MAX);
    }
}

/* A tiled circuit has more stages, since each pass ends with one and cuts the layers apart. */
TEST(a_noisy_layer_has_a_stage_for_every_two_wires_and_no_bank_conflict) {
    enum { LAYERS = 6 };
    for (unsigned n_wires = 2; n_wires <= 14; n_wires += 2) {
        model *m = stock_noisy_layers(n_wires, LAYERS, CONSTANT, 0.01);
        qs_circuit *circuit = model_circuit(m);
        qs_program *program = NULL;
        qs_gpu_code code = {0};
        qs_gpu_constants constants = {0};
        expect_ok(qs_compile(circuit, (qs_mode){.weight_grads = true}, &program, err));
        expect_ok(qs_gpu_encode_mixed(program, QS_FLOAT32, QS_GPU_MAX_GROUP_BITS, &code, &constants,
                                      err));
        const qs_gpu_mixed_sweep *sweep = &code.mixed->whole;
        size_t stages = 0;
        for (size_t i = 0; i < sweep->passes.count; i++) {
            const qs_gpu_mixed_pass *pass = &sweep->passes.items[i];
            for (unsigned k = 0; k < pass->n_stages; k++, stages++)
                expect_no_conflict((const qs_mixed_stage *)(constants.items + pass->stages) + k);
        }
        assert_in_range(sweep->passes.count, 1, n_wires <= 6 ? 1 : LAYERS * n_wires / 3);
        assert_in_range(stages, n_wires, LAYERS * n_wires / 2 + 3 * sweep->passes.count - 2);
        qs_gpu_mixed_free(code.mixed);
        free(constants.items);
        qs_program_destroy(program);
        qs_circuit_destroy(circuit);
        model_free(m);
    }
}

static const flavour flavours[] = {
    {.name = "rotations, CNOTs and noise",
     .gates = WORDS("rx", "ry", "u3", "cx", "cx", "cz"),
     .n_gates = 60,
     .channel_percent = 30},
    {.name = "starts, matrices and noise",
     .n_gates = 14,
     .channel_percent = 30,
     .unitary_percent = 25,
     .rare_percent = 10,
     .outputs = LISTS_AND_STRINGS,
     .starts = true,
     .from_zero = true},
};

/* The smallest tiles have four wires, of which two are always the same. */
TEST(small_tiles_give_the_same_results) {
    set("QSHARD_TILE_BITS", "5");
    set("QSHARD_LINEAR", "0");
    for (size_t number = 0; number < 2 * COUNT(flavours); number++) {
        model *m = random_model(&flavours[number / 2], number, 5, 0);
        sample *s = sample_new(m, (shape){.rows = 7, .period = 1, .per_row_weights = number % 2},
                               QS_FLOAT32);
        FOR_EACH_GPU (t)
            for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++)
                expect(watch(t, s, wanted, 0).tiled, "%s, %s: not tiled", t->name, m->name);
        sample_free(s);
        model_free(m);
    }
}

/* Each work-group then takes several portions, and the sums have parts of parts. */
TEST(rows_fill_several_waves) {
    set("QSHARD_LINEAR", "0");
    model *m = stock_noisy_layers(4, 3, WEIGHT, 0.1);
    FOR_EACH_GPU (t) {
        const size_t rows = device_is_pocl(&t->device) ? 1501 : 40001;
        sample *s = sample_new(m, (shape){.rows = rows, .period = 2}, QS_FLOAT32);
        expect(!watch(t, s, BOTH_GRADS, 0).linear, "%s: the switch was ignored", t->name);
        sample_free(s);
    }
    model_free(m);
}

static size_t least_cap(const target *t, const sample *s) {
    qs_simulator *simulator =
        simulator_with(&(qs_options){.devices = t->device.name, .max_memory = 1}, s->model);
    qs_failure failure = {0};
    call *c = call_new(s, BOTH_GRADS);
    c->batch.failure = &failure;
    assert_int_equal(call_try(c, simulator, NULL), QS_ERR_MEMORY);
    qs_simulator_destroy(simulator);
    call_free(c);
    return failure.memory_needed;
}

TEST(a_cap_bounds_the_checkpoints) {
    set("QSHARD_LINEAR", "0");
    model *m = stock_noisy_layers(5, 16, CONSTANT, 0.02);
    sample *s = sample_new(m, (shape){.rows = 1}, QS_FLOAT32);
    FOR_EACH_GPU (t) {
        const size_t least = least_cap(t, s), state_bytes = sizeof(float) << 2 * m->n_wires;
        sighting last = watch(t, s, BOTH_GRADS, least);
        expect(last.stops >= 16 && last.checkpoints == 1, "%s: %zu checkpoints for %zu stops",
               t->name, last.checkpoints, last.stops);
        size_t rises = 0;
        for (size_t cap = least; cap < least + 2 * last.stops * state_bytes;
             cap += 2 * state_bytes) {
            const sighting own = watch(t, s, BOTH_GRADS, cap);
            expect(own.scratch_bytes <= cap, "%s: a scratch of %zu bytes under a cap of %zu",
                   t->name, own.scratch_bytes, cap);
            rises += own.checkpoints > last.checkpoints;
            last = own;
        }
        expect(rises >= 3, "%s: the checkpoints rose only %zu times", t->name, rises);
    }
    sample_free(s);
    model_free(m);
}

TEST(linearity_serves_every_entrance) {
    set("QSHARD_LINEAR", "1");
    for (unsigned kind = 0; kind < 3; kind++) {
        model *m = stock_noisy_entrance(kind);
        model_probs(m, wire_range(1, 4)); /* a kernel takes at most 16 outputs at a time */
        sample *s = sample_new(m, (shape){.rows = 531, .period = 2}, QS_FLOAT32);
        set("QSHARD_TILE_BITS", kind ? "5" : "15");
        FOR_EACH_GPU (t) {
            for (gradients wanted = NO_GRADS; wanted <= BOTH_GRADS; wanted++) {
                const sighting own = watch(t, s, wanted, 0);
                expect(own.linear && own.has_head == (kind < 2), "%s, %s: the wrong method",
                       t->name, m->name);
            }
        }
        sample_free(s);
        model_free(m);
    }
}

TEST(only_many_rows_go_by_linearity) {
    model *m = stock_noisy_layers(4, 6, CONSTANT, 0.05);
    sample *few = sample_new(m, (shape){.rows = 3, .period = 1}, QS_FLOAT32);
    sample *many = sample_new(m, (shape){.rows = 60001, .period = 2}, QS_FLOAT32);
    FOR_EACH_GPU (t) {
        expect(!watch(t, few, BOTH_GRADS, 0).linear, "%s: three rows are linear", t->name);
        expect(watch(t, many, BOTH_GRADS, 0).linear, "%s: many rows are swept", t->name);
    }
    sample_free(few);
    sample_free(many);
    model_free(m);
}

#define RESTORING_TEST(name) cmocka_unit_test_teardown(name, restore_settings)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_noisy_layer_has_a_stage_for_every_two_wires_and_no_bank_conflict),
        RESTORING_TEST(small_tiles_give_the_same_results),
        RESTORING_TEST(rows_fill_several_waves),
        RESTORING_TEST(a_cap_bounds_the_checkpoints),
        RESTORING_TEST(linearity_serves_every_entrance),
        cmocka_unit_test(only_many_rows_go_by_linearity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
