/* One untiled pass ends before the next begins, so all of them share one part of the scratch. It
 * holds the prepared matrices, and after them either the images of the probes or the outer
 * products. The bytecode's matrices are checked before any pass, and their images lie there too. */
#include "gpu/runtime/dense.h"

#include "base/unitarity.h"
#include "gpu/runtime/linear.h"

enum {
    LANE_BITS = 2,      /* a work-item has 2^2 rows of a matrix */
    VECTOR_BITS = 2,    /* a work-item of qs_multiply has 2^2 vectors */
    FULL_BITS = 16,     /* 2^16 work-items of qs_outer_products fill a device */
    LEAST_VECTORS = 16, /* each of those adds up at least this many vectors, if there are any */
    FEW_PARTS = 32      /* qs_finish_matrices adds this many parts without the help of qs_add_up */
};

static unsigned lane_bits_of(unsigned bits) {
    return bits > LANE_BITS ? bits - LANE_BITS : 0;
}

static size_t matrix_reals(unsigned bits) {
    return (size_t)2 << 2 * bits;
}

static size_t image_reals(unsigned bits) {
    return (size_t)2 * QS_PROBES << bits;
}

static size_t count_matrices(const qs_product_arguments *product, size_t rows) {
    return product->per_row ? rows : 1;
}

/* The most parts that the outer products may have, over all the matrices of a chunk. */
static size_t most_parts(const qs_product_arguments *product, size_t rows) {
    const size_t filling = (size_t)1 << (FULL_BITS - 2 * lane_bits_of(product->bits));
    return qs_max(count_matrices(product, rows),
                  qs_min((rows << product->free_bits) / LEAST_VECTORS, filling));
}

static size_t untiled_reals(const qs_gpu_untiled *op, size_t rows) {
    const unsigned bits = op->product.bits;
    const size_t matrices = count_matrices(&op->product, rows);
    const size_t parts = op->trained ? most_parts(&op->product, rows) : 0;
    return (matrices + parts + parts / FEW_PARTS) * matrix_reals(bits) +
           (op->checked ? matrices * image_reals(bits) : 0);
}

size_t qs_gpu_dense_reals(const qs_gpu_code *code, size_t rows) {
    size_t most = qs_max(code->quads[false].n_checked, rows * code->quads[true].n_checked) *
                  image_reals(QS_QUAD_BITS);
    for (size_t i = 0; code->module.dense && !code->shortcut && i < code->passes.count; i++)
        if (code->passes.items[i].kernel == QS_KERNEL_MULTIPLY)
            most = qs_max(most, untiled_reals(&code->passes.items[i].untiled, rows));
    return most;
}

/* Launches a kernel with 2^item_bits work-items for each use of each row. */
static qs_status launch_for_uses(const qs_launcher *to, qs_gpu_kernel kernel,
                                 const qs_matrix_arguments *args, unsigned item_bits) {
    return QS_LAUNCH_ITEMS(to, kernel, (size_t)args->count * args->angles.rows << item_bits, args);
}

/* Prepares all the uses, and checks the first `n_checked`. */
static qs_status prepare(const qs_launcher *to, qs_matrix_arguments args, unsigned n_checked) {
    QS_TRY(launch_for_uses(to, QS_KERNEL_PREPARE_MATRICES, &args, 2 * args.bits));
    args.count = n_checked;
    QS_TRY(launch_for_uses(to, QS_KERNEL_PROBE, &args, args.bits));
    return launch_for_uses(to, QS_KERNEL_CHECK, &args, args.bits);
}

static qs_status finish(const qs_launcher *to, const qs_matrix_arguments *args) {
    return launch_for_uses(to, QS_KERNEL_FINISH_MATRICES, args, 2 * args->bits);
}

static qs_matrix_arguments quad_arguments(const qs_gpu_code *code, const qs_gpu_chunk *chunk,
                                          bool per_row) {
    const qs_angles_arguments angles = per_row ? chunk->row_angles : chunk->shared_angles;
    return (qs_matrix_arguments){.angles = angles,
                                 .uses = code->quads[per_row].uses,
                                 .count = code->quads[per_row].count,
                                 .bits = QS_QUAD_BITS,
                                 .matrices =
                                     angles.quaternions + 4 * angles.n_quaternions * angles.rows,
                                 .images = chunk->dense,
                                 .sums = angles.overlaps,
                                 .parts = angles.parts};
}

qs_status qs_gpu_prepare_quads(const qs_launcher *to, const qs_gpu_chunk *chunk) {
    for (int per_row = 0; per_row < 2; per_row++)
        QS_TRY(prepare(to, quad_arguments(to->code, chunk, per_row),
                       to->code->quads[per_row].n_checked));
    return QS_OK;
}

qs_status qs_gpu_finish_quads(const qs_launcher *to, const qs_gpu_chunk *chunk) {
    for (int per_row = 0; per_row < 2; per_row++) {
        const qs_matrix_arguments args = quad_arguments(to->code, chunk, per_row);
        if (to->code->quads[per_row].n_overlaps > args.angles.n_trained)
            QS_TRY(finish(to, &args));
    }
    return QS_OK;
}

static qs_status multiply(const qs_launcher *to, qs_product_arguments product, bool bra) {
    const size_t row_bits = qs_max(product.free_bits, product.per_row ? VECTOR_BITS : 0);
    const size_t parts = qs_divide_up((size_t)product.rows << row_bits, 1 << VECTOR_BITS)
                         << lane_bits_of(product.bits);
    product.state = bra;
    return QS_LAUNCH_GROUPS(to, QS_KERNEL_MULTIPLY, qs_divide_up(parts, QS_PRODUCT_PARTS),
                            &product);
}

/* Sets the edges of the op's entries, from the ket before the op and the bra after it. */
static qs_status differentiate(const qs_launcher *to, qs_product_arguments product,
                               qs_matrix_arguments use) {
    const size_t matrices = use.angles.rows, arrays = matrices * matrix_reals(use.bits);
    product.part_bits =
        qs_lowest_bit(qs_pivot_of((uint32_t)(most_parts(&product, product.rows) / matrices)));
    product.sums = use.sums;
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_OUTER_PRODUCTS,
                           matrices << (product.part_bits + 2 * lane_bits_of(use.bits)), &product));
    use.parts = 1U << product.part_bits;
    if (use.parts > FEW_PARTS) {
        const qs_sum_arguments sums = {use.sums, use.sums + (unsigned)arrays * use.parts, use.parts,
                                       (unsigned)qs_divide_up(use.parts, QS_PART_TERMS)};
        QS_TRY(QS_LAUNCH_GROUPS(to, QS_KERNEL_ADD_UP, arrays * sums.parts, &sums));
        use.sums = sums.to;
        use.parts = sums.parts;
    }
    return finish(to, &use);
}

qs_status qs_gpu_run_untiled(const qs_launcher *to, const qs_gpu_chunk *chunk,
                             const qs_gpu_untiled *op) {
    if (to->code->shortcut) /* its matrix is not constant, so only the forward pass is `checked` */
        return qs_gpu_run_linear_pass(to, chunk->sweep.rows, !op->checked);
    qs_product_arguments product = op->product;
    product.states = chunk->sweep.states;
    product.rows = chunk->sweep.rows;
    product.matrices = chunk->dense;
    qs_matrix_arguments use = {.angles = product.per_row ? chunk->row_angles : chunk->shared_angles,
                               .uses = op->use,
                               .count = 1,
                               .bits = product.bits,
                               .matrices = product.matrices};
    use.images = use.sums = use.matrices + use.angles.rows * (unsigned)matrix_reals(use.bits);
    QS_TRY(prepare(to, use, op->checked));
    QS_TRY(multiply(to, product, false));
    if (op->trained)
        QS_TRY(differentiate(to, product, use));
    return op->undoes_bra ? multiply(to, product, true) : QS_OK;
}
