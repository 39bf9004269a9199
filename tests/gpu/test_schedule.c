/* Tests the GPU's encoder without a device: the number of passes, the stages of a schedule, and the
 * exchanges between their layouts. Tests of results would not notice a bank conflict, or an
 * exchange that leaves its warp, on a device that has neither banks nor warps. */
#include "compile/compile.h"
#include "gpu/driver.h"
#include "gpu/encode/dense.h"
#include "support/expect.h"
#include "support/stock.h"

#include <stdlib.h>

enum {
    REGISTER_BITS = QS_GPU_MANY_REGISTER_BITS,
    GROUP_BITS = QS_GPU_MAX_GROUP_BITS,
    ITEMS = 1 << GROUP_BITS
};
enum { CELLS = ITEMS << REGISTER_BITS, BYTES_AT_ONCE = 128 };

typedef struct scheduled {
    qs_program *program;
    qs_tiling tiling;
    qs_op_list list;
    qs_schedule schedule;
} scheduled;

/* Frees the model. */
static scheduled schedule_model(model *m, bool backward) {
    qs_circuit *circuit = model_circuit(m);
    const qs_layout plain = qs_layout_plain();
    scheduled s = {0};
    expect_ok(qs_compile(circuit, (qs_mode){.weight_grads = true}, &s.program, err));
    const qs_tile_shape whole = {.tile_bits = m->n_wires, .tiles_dense = qs_gpu_fits_quad};
    expect_ok(qs_tile(s.program, whole, &s.tiling, err));
    s.list = qs_pass_ops(&s.tiling, &s.tiling.passes.items[backward ? QS_BACKWARD : QS_FORWARD]);
    expect_ok(qs_schedule_ops(s.list, REGISTER_BITS, &plain, &s.schedule, err));
    qs_circuit_destroy(circuit);
    model_free(m);
    return s;
}

static void scheduled_free(scheduled *s) {
    qs_schedule_free(&s->schedule);
    qs_tiling_free(&s->tiling);
    qs_program_destroy(s->program);
}

static model *random_circuit(unsigned n_wires) {
    static const char *const gates[] = {"cx", "cx", "cx", "ry", "ry", "crx", "rzz", "rxx", "swap"};
    rng r = {n_wires};
    model *m = model_new(n_wires, "random");
    for (int i = 0; i < 400; i++) {
        unsigned wires[QS_NARROW_BITS];
        rng_permutation(&r, wires, n_wires);
        if (i % 8 == 0)
            model_drawn_matrix(m, 1 + rng_below(&r, 2), WEIGHT,
                               (step){.wires = {wires[1], wires[0]}});
        model_step(m, (step){.gate = gates[rng_below(&r, COUNT(gates))],
                             .wires = {wires[0], wires[1]},
                             .angles = {model_weight(m)}});
    }
    model_output(m, 1, "Z0");
    return m;
}

static void check_order(const scheduled *s, bool backward) {
    const qs_op *ops = s->list.ops;
    const qs_placed_op *placed = s->schedule.ops.items;
    assert_int_equal(s->schedule.ops.count,
                     s->program->ops.count - (backward ? 0 : s->program->n_product_ops));
    for (size_t late = 0; late < s->schedule.ops.count; late++) {
        for (size_t early = 0; early < late; early++) {
            const uint32_t a = placed[early].op, b = placed[late].op;
            assert_int_not_equal(a, b);
            assert_true(a < b || qs_ops_commute(&s->list, &ops[a], &ops[b]));
        }
    }
}

static void check_register_bits(const scheduled *s) {
    for (size_t stage = 0, i = 0; stage < s->schedule.stages.count; stage++) {
        const qs_layout *layout = &s->schedule.stages.items[stage].layout;
        for (unsigned b = 0; b < QS_NARROW_BITS; b++)
            assert_int_equal(qs_layout_position(layout, layout->x_mask[b]), 1U << b);
        for (; i < s->schedule.stages.items[stage].end; i++) {
            const qs_placed_op placed = s->schedule.ops.items[i];
            const qs_op *op = &s->list.ops[placed.op];
            assert_in_range(placed.register_bit, 0, REGISTER_BITS - 1);
            switch (op->kind) {
            case QS_OP_DENSE:
                assert_in_range(placed.second_bit, 0, REGISTER_BITS - 1);
                assert_int_not_equal(placed.second_bit, placed.register_bit);
                for (unsigned t = 0; t < op->n_targets; t++) {
                    const qs_target target = s->list.targets[op->first_target + t];
                    const uint32_t bit = t ? placed.second_bit : placed.register_bit;
                    assert_int_equal(target.x_mask, layout->x_mask[bit]);
                    assert_int_equal(target.z_mask, layout->z_mask[bit]);
                }
                break;
            case QS_OP_ROTATION:
                assert_int_equal(op->x_mask, layout->x_mask[placed.register_bit]);
                assert_int_equal(op->z_mask, layout->z_mask[placed.register_bit]);
                break;
            case QS_OP_PHASE:
                break;
            }
        }
    }
}

TEST(each_op_runs_once_on_its_register_bit_and_passes_only_what_commutes) {
    for (unsigned n_wires = 2; n_wires <= QS_NARROW_BITS; n_wires++) {
        for (int backward = 0; backward < 2; backward++) {
            scheduled s = schedule_model(random_circuit(n_wires), backward);
            check_order(&s, backward);
            check_register_bits(&s);
            scheduled_free(&s);
        }
    }
}

static size_t count_passes(model *m, qs_pass_kind kind) {
    qs_circuit *circuit = model_circuit(m);
    qs_program *program = NULL;
    qs_tiling tiling = {0};
    expect_ok(qs_compile(circuit, (qs_mode){.weight_grads = true}, &program, err));
    expect_ok(qs_tile(program, (qs_tile_shape){.tile_bits = QS_NARROW_BITS, .low_bits = 4}, &tiling,
                      err));
    size_t count = 0;
    for (size_t i = 0; i < tiling.passes.count; i++)
        count += tiling.passes.items[i].kind == kind;
    qs_tiling_free(&tiling);
    qs_program_destroy(program);
    qs_circuit_destroy(circuit);
    model_free(m);
    return count;
}

/* Four of a tile's 12 bits lie within a cache line, which leaves room for eight X masks. */
TEST(a_wide_circuit_takes_a_pass_for_every_eight_gates) {
    assert_in_range(count_passes(stock_classifier(32, 5), QS_FORWARD), 2, 1 + 4 * 32 / 8);
    assert_in_range(count_passes(stock_classifier(32, 5), QS_BACKWARD), 2, 5 * 32 / 8);
}

TEST(a_sum_of_thousands_of_local_terms_takes_few_passes) {
    model *m = model_new(24, "all pairs");
    for (unsigned wire = 0; wire < 24; wire++)
        model_fixed(m, "h", wire);
    model_output(m, 1, "Z0");
    for (unsigned i = 0; i < 24 * 24 * 9; i++) {
        pauli_string paulis = {""};
        if (i / 9 / 24 >= i / 9 % 24)
            continue;
        pauli_append(&paulis, "XYZ"[i % 3], i / 9 / 24);
        pauli_append(&paulis, "XYZ"[i / 3 % 3], i / 9 % 24);
        model_plus(m, 1, paulis.text);
    }
    assert_true(m->n_terms > 2000);
    assert_in_range(count_passes(m, QS_MEASURE), 2, 30);
}

TEST(a_layer_takes_no_more_stages_than_its_width_needs) {
    enum { LAYERS = 5 };
    scheduled s = schedule_model(stock_classifier(12, LAYERS), false);
    /* The first layer becomes product ops, and the first stage stays empty. */
    assert_in_range(s.schedule.stages.count, 2, 1 + (LAYERS - 1) * 12 / REGISTER_BITS);
    scheduled_free(&s);
}

TEST(a_ladder_of_matrices_has_three_in_a_stage) {
    enum { WIRES = 10, OPS = 20 * (WIRES - 1) };
    for (int backward = 0; backward < 2; backward++) {
        model *m = model_new(WIRES, "a ladder");
        for (unsigned i = 0; i < OPS; i++)
            model_drawn_matrix(m, 2, WEIGHT,
                               (step){.wires = {i % (WIRES - 1), i % (WIRES - 1) + 1}});
        model_output(m, 1, "Z0");
        scheduled s = schedule_model(m, backward);
        assert_int_equal(s.schedule.ops.count, OPS);
        assert_in_range(s.schedule.stages.count, 2, 2 + OPS / 3);
        scheduled_free(&s);
    }
}

static uint32_t address_at(const qs_cell_map *map, uint32_t item, uint32_t reg) {
    return map->low_nibble[item % 16] ^ map->high_nibble[item / 16] ^
           qs_combine(map->registers.of_bit, reg);
}

/* A number that differs for each amplitude of a work-group, and is never zero. */
static uint32_t amplitude_id(qs_gpu_shape shape, const qs_layout *layout, uint32_t item,
                             uint32_t reg) {
    const uint32_t member = item % (1U << shape.team_bits), row = item >> shape.team_bits;
    return 1 + (row << QS_NARROW_BITS | qs_combine(layout->x_mask, member << REGISTER_BITS | reg));
}

/* Checks the writes or the reads of an exchange. A write must find its cell empty, and a read must
 * find the amplitude that `layout` asks for. */
static void check_half(const qs_cell_map *map, qs_gpu_shape shape, const qs_layout *layout,
                       bool is_read, uint32_t *buffer) {
    const uint32_t cell_bytes = shape.real ? 4 : 8, banks = BYTES_AT_ONCE / cell_bytes;
    for (uint32_t reg = 0; reg < 1U << REGISTER_BITS; reg++) {
        uint32_t busy_banks = 0;
        for (uint32_t item = 0; item < ITEMS; item++) {
            const uint32_t cell = address_at(map, item, reg) / cell_bytes;
            assert_in_range(cell, 0, CELLS - 1);
            assert_int_equal(buffer[cell], is_read ? amplitude_id(shape, layout, item, reg) : 0);
            buffer[cell] = amplitude_id(shape, layout, item, reg);

            busy_banks = item % banks ? busy_banks : 0;
            assert_false(busy_banks >> cell % banks & 1);
            busy_banks |= 1U << cell % banks;
            if (shape.team_bits <= QS_WARP_BITS)
                assert_int_equal(cell % ITEMS >> QS_WARP_BITS, item >> QS_WARP_BITS);
        }
    }
}

TEST(an_exchange_delivers_without_bank_conflicts_and_keeps_to_a_small_teams_warp) {
    for (unsigned n_wires = REGISTER_BITS; n_wires <= QS_NARROW_BITS; n_wires++) {
        scheduled s = schedule_model(random_circuit(n_wires), false);
        assert_true(s.schedule.stages.count > 10);
        for (size_t i = 1; i < s.schedule.stages.count; i++) {
            const qs_gpu_shape shape = {REGISTER_BITS, n_wires - REGISTER_BITS, GROUP_BITS,
                                        .real = i % 2};
            const qs_layout *from = &s.schedule.stages.items[i - 1].layout;
            const qs_layout *to = &s.schedule.stages.items[i].layout;
            const qs_exchange map = qs_gpu_exchange(shape, from, to);
            uint32_t *buffer = allocate(CELLS, sizeof *buffer);
            check_half(&map.written, shape, from, false, buffer);
            check_half(&map.read, shape, to, true, buffer);
            free(buffer);
        }
        scheduled_free(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_op_runs_once_on_its_register_bit_and_passes_only_what_commutes),
        cmocka_unit_test(a_wide_circuit_takes_a_pass_for_every_eight_gates),
        cmocka_unit_test(a_sum_of_thousands_of_local_terms_takes_few_passes),
        cmocka_unit_test(a_layer_takes_no_more_stages_than_its_width_needs),
        cmocka_unit_test(a_ladder_of_matrices_has_three_in_a_stage),
        cmocka_unit_test(
            an_exchange_delivers_without_bank_conflicts_and_keeps_to_a_small_teams_warp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
