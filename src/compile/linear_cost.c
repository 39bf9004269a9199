/* The cost model that chooses between a program's sweeps and its linear form. */
#include "compile/linear.h"

#include <math.h>

bool qs_linear_pays(const qs_program *program, qs_linear_rates rates, size_t rows) {
    const qs_linear_form *form = program->linear;
    if (program->mode.linear == QS_LINEAR_ALWAYS)
        return true;
    const double entries = ldexp(form->n_columns, (int)program->n_bits);
    const unsigned products = 1U + qs_linear_wants_slopes(form) + qs_linear_passes_bra(form);
    const double for_row =
        form->rows->work + rates.product * entries * products * (form->real_start ? 2 : 4);
    const double once =
        rates.fixed + rates.entry * entries +
        rates.columns * form->columns->work * (double)qs_max(form->n_columns, rates.grain);
    return once < (program->work - for_row) * (double)qs_max(rows, rates.grain);
}
