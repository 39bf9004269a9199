/* The cost model that chooses between sweeping each row of a mixed program, and linearity. */
#include "compile/mixed/linearity.h"

#include <math.h>

static bool wants_slopes(const qs_mixed_program *mixed) {
    return mixed->shared.n_trained > 0;
}

double qs_mixed_linear_work(const qs_program *program, double product) {
    const qs_mixed_program *mixed = program->mixed;
    const bool passes_bra = mixed->trains_start || mixed->first_visited < mixed->first_shared;
    const double products = (1.0 + wants_slopes(mixed) + passes_bra) * program->n_outputs;
    return program->work - mixed->shared_work + ldexp(product * products, (int)program->n_bits);
}

/* Each output takes a sweep of its observable alone, which is about a quarter of a whole one, and
 * for the slopes a whole sweep too. */
bool qs_mixed_linear_pays(const qs_program *program, qs_mixed_rates rates, size_t rows) {
    const qs_mixed_program *mixed = program->mixed;
    if (program->mode.linear == QS_LINEAR_NEVER || !qs_mixed_can_be_linear(mixed))
        return false;
    const double once = rates.fixed + (wants_slopes(mixed) ? 1.25 : 1) * mixed->shared_work *
                                          (double)qs_max(program->n_outputs, rates.grain);
    const double saved = program->work - qs_mixed_linear_work(program, rates.product);
    return program->mode.linear == QS_LINEAR_ALWAYS ||
           once < saved * (double)qs_max(rows, rates.grain);
}
