/* Tests without a device how the GPU will run dense ops. Tests of results would not notice a heavy
 * module that other circuits pay for, or a small matrix that takes a pass through memory. */
#include "encoded.h"

#include "gpu/runtime/scratch.h"
#include "support/stock.h"

TEST(only_circuits_with_dense_ops_get_the_modules_for_them) {
    for (unsigned n_wires = 4; n_wires < 20; n_wires += 5) {
        encoded plain = encode_model(stock_classifier(n_wires, 2));
        encoded dense = encode_model(stock_matrices(n_wires, 1));
        assert_false(plain.code.module.dense);
        assert_true(dense.code.module.dense);
        encoded_free(&plain);
        encoded_free(&dense);
    }
}

/* Each sweep uses every matrix once. Those on three and four wires are untiled. */
TEST(matrices_on_up_to_two_wires_stay_in_registers) {
    enum { PAIRS = 20 };
    for (unsigned n_wires = 4; n_wires < 20; n_wires += 5) {
        encoded e = encode_model(stock_matrices(n_wires, PAIRS));
        size_t untiled = 0;
        for (size_t i = 0; i < e.code.passes.count; i++)
            untiled += e.code.passes.items[i].kernel == QS_KERNEL_MULTIPLY;
        assert_int_equal(untiled, 2 * 2);
        assert_int_equal(e.code.quads[false].count + e.code.quads[true].count, 2 * (PAIRS + 1));
        encoded_free(&e);
    }
}

/* The kernels have separate code for each pair, so the tour of the results must reach them all. */
TEST(the_stock_circuit_uses_every_pair_of_register_bits) {
    encoded e = encode_model(stock_matrices(4, 24));
    unsigned used = 0;
    for (const qs_gpu_pass *pass = e.code.passes.items;
         pass < e.code.passes.items + e.code.passes.count; pass++) {
        if (pass->kernel != QS_KERNEL_ADJOINT)
            continue;
        const uint32_t *words = e.constants.items + pass->arguments.backward.offset;
        for (size_t i = 0; i < pass->arguments.backward.count; i++) {
            const unsigned action = words[i * sizeof(qs_instruction) / sizeof *words] & QS_DO_MASK;
            used |= action >= QS_DO_DENSE ? 1U << (action - QS_DO_DENSE) : 0;
        }
    }
    assert_int_equal(__builtin_popcount(used), 6);
    encoded_free(&e);
}

/* A call's last chunk may be shorter than the others, and must fit in their scratch. */
TEST(fewer_rows_never_need_more_scratch) {
    const qs_gpu_limits limits = {QS_GPU_MAX_GROUP_BITS, 132, (uint64_t)1 << 36, false};
    for (unsigned n_wires = 4; n_wires < 20; n_wires += 5) {
        encoded e = encode_model(stock_matrices(n_wires, 2));
        const size_t most = qs_gpu_fit_rows(&e.code, &limits, 20000, SIZE_MAX, 0);
        assert_true(most > 10);
        for (size_t rows = 1; rows < most; rows++)
            assert_true(qs_gpu_scratch_bytes(&e.code, &limits, rows) <=
                        qs_gpu_scratch_bytes(&e.code, &limits, rows + 1));
        encoded_free(&e);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_circuits_with_dense_ops_get_the_modules_for_them),
        cmocka_unit_test(matrices_on_up_to_two_wires_stay_in_registers),
        cmocka_unit_test(the_stock_circuit_uses_every_pair_of_register_bits),
        cmocka_unit_test(fewer_rows_never_need_more_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
