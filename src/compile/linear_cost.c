/* The cost model that chooses between a program's sweeps and its linear form. */
#include "compile/linear.h"

#include "compile/mixed/mixed.h"

#include <math.h>

/* The rows must outnumber the columns. Those are not known yet, but there are about as many as the
 * per-row ops and the embeddings can reach. */
static bool outnumber_columns(const qs_program *program, size_t rows) {
    if (!qs_linear_is_possible(program))
        return false;
    if (rows > (size_t)1 << program->n_bits)
        return true;
    uint32_t reached = (1U << program->embedded_bits) - 1;
    for (const qs_op *op = program->ops.items; op < program->ops.items + program->ops.count; op++)
        reached |= op->per_row ? op->x_mask : 0;
    return rows > (size_t)1 << qs_bit_count(reached);
}

/* At any width, a backend may interpolate expectations between three values of each input. */
static bool outnumber_grid(const qs_program *program, size_t rows) {
    return !program->readouts.count && !program->embeddings.count && !program->mode.row_weights &&
           (double)rows > pow(3, program->n_inputs);
}

bool qs_linear_may_pay(const qs_program *program, size_t rows) {
    enum { LEAST_ROWS = 64 };
    if (program->mixed)
        return rows > program->n_outputs && !program->mixed->measure.count;
    return rows >= LEAST_ROWS && program->ops.count > program->n_product_ops &&
           (outnumber_columns(program, rows) || outnumber_grid(program, rows));
}

qs_linear_cost qs_linear_cost_of(const qs_linear_form *form, qs_linear_rates rates) {
    const double entries = ldexp(form->n_columns, (int)form->rows->n_bits);
    const unsigned products = 1U + qs_linear_wants_slopes(form) + qs_linear_passes_bra(form);
    const double columns = (double)qs_max(form->n_columns, rates.grain);
    return (qs_linear_cost){
        .once = rates.fixed + rates.entry * entries + rates.columns * form->columns->work * columns,
        .for_row =
            form->rows->work + rates.product * entries * products * (form->real_start ? 2 : 4)};
}

bool qs_linear_pays(const qs_program *program, qs_linear_rates rates, size_t rows) {
    const qs_linear_cost cost = qs_linear_cost_of(program->linear, rates);
    return program->mode.linear == QS_LINEAR_ALWAYS ||
           cost.once < (program->work - cost.for_row) * (double)qs_max(rows, rates.grain);
}
